//! A container's memory limit, which pinned and managed memory meet long before
//! the host runs out.

use std::fs::read_to_string;
use std::path::Path;

/// Where one version of cgroups keeps its figures.
struct Layout {
    /// As `/proc/self/cgroup` names it.
    controller: &'static str,
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The lines of `memory.stat` that count page cache, which the kernel gives up on demand.
    cache: [&'static str; 2],
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        controller: "",
        mount: "sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        cache: ["inactive_file", "active_file"],
    },
    Layout {
        controller: "memory",
        mount: "sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cache: ["total_inactive_file", "total_active_file"],
    },
];

/// How many more bytes this process's cgroup and those above it can bear, if
/// any has a limit. `root` is `/`, except in tests.
///
/// `held` is what the process has been granted. Managed memory does not show in
/// a cgroup's usage until it is touched.
pub fn room(root: &Path, held: u64) -> Option<u64> {
    let memberships = read_to_string(root.join("proc/self/cgroup")).ok()?;
    let rooms = LAYOUTS.iter().filter_map(|layout| {
        // A container may be given the host's path, and its own group at the mount itself.
        let groups = Path::new(layout.own_group(&memberships)?).ancestors();
        let mount = root.join(layout.mount);
        groups
            .filter_map(|group| layout.room_in(&mount.join(group), held))
            .min()
    });
    rooms.min()
}

impl Layout {
    /// Finds our line of `ID:CONTROLLERS:/PATH`, and gives the path without its slash.
    fn own_group<'a>(&self, memberships: &'a str) -> Option<&'a str> {
        memberships.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
            let is_ours = controllers.split(',').any(|name| name == self.controller);
            is_ours.then_some(path)
        })
    }

    fn room_in(&self, group: &Path, held: u64) -> Option<u64> {
        let number = |file| read_to_string(group.join(file)).ok()?.trim().parse().ok();
        // With no limit, version 2 says `max`, and version 1 nearly 2^63.
        let limit: u64 = number(self.limit).filter(|limit| *limit < 1 << 62)?;
        let stat = read_to_string(group.join("memory.stat")).unwrap_or_default();
        let cache: u64 = stat
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(key, _)| self.cache.contains(key))
            .filter_map(|(_, bytes)| bytes.parse::<u64>().ok())
            .sum();
        let used = number(self.usage).unwrap_or(0).saturating_sub(cache);
        let reserve = limit / 20;
        Some((limit - reserve).saturating_sub(used.max(held)))
    }
}

#[cfg(test)]
mod tests {
    fn room(files: &[(&str, &str)], held: u64) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        super::room(root.path(), held)
    }

    const NESTED: [(&str, &str); 5] = [
        ("proc/self/cgroup", "0::/pod/job\n"),
        ("sys/fs/cgroup/pod/job/memory.max", "max\n"),
        ("sys/fs/cgroup/pod/memory.max", "2000\n"),
        ("sys/fs/cgroup/pod/memory.current", "900\n"),
        (
            "sys/fs/cgroup/pod/memory.stat",
            "anon 400\ninactive_file 300\nactive_file 200\n",
        ),
    ];

    #[test]
    fn a_parents_limit_holds_and_page_cache_is_room() {
        assert_eq!(room(&NESTED, 0), Some(1900 - 400));
    }

    #[test]
    fn memory_that_is_granted_and_untouched_is_no_room() {
        assert_eq!(room(&NESTED, 1000), Some(900));
    }

    #[test]
    fn version_1_is_found_where_a_container_mounts_it() {
        let files = [
            ("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "500\n"),
        ];
        assert_eq!(room(&files, 0), Some(1400));
    }

    #[test]
    fn no_limit_is_none_in_either_version() {
        let files = [
            ("proc/self/cgroup", "4:memory:/\n0::/\n"),
            ("sys/fs/cgroup/memory.max", "max\n"),
            (
                "sys/fs/cgroup/memory/memory.limit_in_bytes",
                "9223372036854771712\n",
            ),
        ];
        assert_eq!(room(&files, 0), None);
    }
}
