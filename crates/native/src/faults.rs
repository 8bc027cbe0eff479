//! Driver errors in plain words, and how to know the lasting ones in a test's failure.

use crate::codes::{self, CODES, Code, Reach};

/// `CUDA_ERROR_STUB_LIBRARY (34)`.
pub fn name(number: i32) -> String {
    match codes::find(number) {
        Some(code) => format!("{} ({number})", code.name.to_string_lossy()),
        None => format!("an unknown CUDA error ({number})"),
    }
}

/// One message for a driver call that failed before any test, with what to try.
pub fn explain(call: &str, number: i32) -> String {
    let advice = match number {
        2 => "The card has no room for a context. Try `nvidia-smi` to see what holds its memory.",
        3 => {
            "The driver did not initialise. \
             Try `nvidia-smi`, and check that /dev/nvidia* can be opened."
        }
        34 => {
            "That is the CUDA toolkit's stub library, not a driver. \
             Take the `stubs` folder off LD_LIBRARY_PATH."
        }
        46 => {
            "The card is busy, or its compute mode forbids us. Try `nvidia-smi -q -d COMPUTE,PIDS`."
        }
        102 => "This virtual GPU has no licence. Try `nvidia-smi -q` to see its licence status.",
        214 | 220 => {
            "The card is faulty. Try `nvidia-smi -q -d ECC`, and have it reset or replaced."
        }
        802 => {
            "A system service is not ready. \
             On NVSwitch machines, check that nvidia-fabricmanager is running."
        }
        803 => {
            "The driver library and the kernel module have different versions. \
             Reboot after a driver upgrade, \
             or take the other libcuda (often a `compat` folder) off LD_LIBRARY_PATH."
        }
        804 => {
            "This card cannot use a forward-compatibility driver. \
             Take the `compat` folder off LD_LIBRARY_PATH."
        }
        805..=809 => {
            "The MPS server is unreachable or full. \
             Check nvidia-cuda-mps-control and CUDA_MPS_PIPE_DIRECTORY."
        }
        _ => "Look the code up in your driver's cuda.h, and try `nvidia-smi` and `dmesg`.",
    };
    format!("{call} failed with {}.\n{advice}", name(number))
}

/// The error in a failure's text that outlasts its test, if there is one. A
/// faulty card comes first.
pub fn lasting(failure: &str) -> Option<&'static Code> {
    let shown = |code: &&Code| {
        code.name.to_str().is_ok_and(|name| failure.contains(name))
            || code.aliases.iter().any(|alias| failure.contains(alias))
            || failure.lines().any(|line| has_number(line, code.number))
    };
    CODES
        .iter()
        .filter(|code| code.reach != Reach::Call)
        .find(shown)
}

/// As in `CUDA error 700` and `cuda failure (code: 700)`.
fn has_number(line: &str, number: i32) -> bool {
    let digits = number.to_string();
    line.match_indices(&digits).any(|(at, _)| {
        let before = line[..at].to_ascii_lowercase();
        let lead = before.trim_end_matches([' ', ':', '=', '(', '#']);
        let is_whole = !line[at + digits.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
        let is_a_code = ["error", "code", "status"]
            .iter()
            .any(|word| lead.ends_with(word));
        is_whole && is_a_code && before.contains("cuda")
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn lasting_errors_are_known_in_each_spelling() {
        for (failure, number) in [
            (
                "DriverError(CUDA_ERROR_ILLEGAL_ADDRESS, \"...\")",
                Some(700),
            ),
            ("cudaErrorAssert device-side assert triggered", Some(710)),
            ("CUDA error: unspecified launch failure", Some(719)),
            ("CUDA driver error (code: 716)", Some(716)),
            (
                "Invalid access of peer GPU memory over nvlink or a hardware error",
                Some(226),
            ),
            ("error: tensor memory not completely freed", Some(721)),
            (
                "the MPS client has been terminated by the server",
                Some(810),
            ),
            (
                "an async error has occured in external entity outside of CUDA",
                Some(911),
            ),
            ("cuda error 214", Some(214)),
            ("CUDA_ERROR_OUT_OF_MEMORY", None),
            ("left: 700, right: 710", None),
            ("CUDA error 7000 at kernel.cu:700", None),
        ] {
            assert_eq!(
                super::lasting(failure).map(|code| code.number),
                number,
                "{failure}"
            );
        }
    }
}
