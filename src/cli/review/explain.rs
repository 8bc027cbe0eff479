//! `explain`: what is expected of one test?

use model::error::{Exit, Result};
use model::manifest::Parse;
use review::{Page, explain};
use runner::options::ManifestOption;

use crate::cli::output::say;

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// The test's whole name
    test: String,
    /// Only this profile or device file [default: the manifest's devices, or every profile]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// The suite that the test is in
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Switch on a label
    #[arg(long = "label", env = "GPU_EXPECT_LABEL", value_name = "WORD", value_delimiter = ',', value_parser = String::parse)]
    labels: Vec<String>,
    #[command(flatten)]
    file: ManifestOption,
}

impl Explain {
    pub(crate) fn execute(self) -> Result<Exit> {
        let question = explain::Question {
            test: self.test.trim(),
            suite: self.suite.as_deref(),
            device: self.device.as_deref(),
            labels: &self.labels,
        };
        let mut page = Page::new(false);
        let exit = explain::explain(&self.file.load()?, &question, &mut page)?;
        say(&page.text).map(|()| exit)
    }
}
