//! What git and the manifest say of the project: its name, its commits, and
//! where its issues are.

use model::git;
use model::manifest::Manifest;
use model::markdown::is_web_address;

pub(super) struct Repository<'m> {
    manifest: &'m Manifest,
    remote: Option<Remote>,
}

/// Where a repository is on the web.
#[derive(Debug, PartialEq)]
struct Remote {
    /// Such as `https://example.com`.
    site: String,
    /// Such as `owner/name`.
    path: String,
}

impl<'m> Repository<'m> {
    pub(super) fn of(manifest: &'m Manifest) -> Self {
        // In a fork, the issues are upstream.
        let remote = ["upstream", "origin"].iter().find_map(|name| {
            let key = format!("remote.{name}.url");
            Remote::parse(&git::ask(manifest.folder(), &["config", "--get", &key])?)
        });
        Self { manifest, remote }
    }

    /// The project's name: the remote's, or else that of the manifest's folder.
    pub(super) fn name(&self) -> String {
        if let Some(remote) = &self.remote {
            return remote.path.clone();
        }
        let folder = self.manifest.folder().canonicalize().unwrap_or_default();
        let name = folder.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// The day on which a commit was made, if this clone has it.
    pub(super) fn commit_date(&self, id: &str) -> Option<String> {
        let commit = format!("{id}^{{commit}}");
        let log = ["log", "-1", "--no-show-signature", "--format=%cs"];
        let args = [&log[..], &["--end-of-options", &commit]].concat();
        git::ask(self.manifest.folder(), &args)
    }

    pub(super) fn commit_link(&self, id: &str) -> Option<String> {
        let remote = self.remote.as_ref()?;
        Some(remote.link(&remote.path, "commit", id)).filter(|link| is_web_address(link))
    }

    /// Where an entry's `issue` leads, if that is known.
    pub(super) fn issue_link(&self, issue: &str) -> Option<String> {
        let link = match issue.split_once('#') {
            _ if issue.contains("://") => issue.to_owned(),
            None => self.own_issue(issue)?,
            Some(("", key)) => self.own_issue(key)?,
            // `owner/name#12` is in another repository of the same site.
            Some((path, number)) if path.contains('/') && is_number(number) => {
                self.remote.as_ref()?.link(path, "issues", number)
            }
            Some(_) => return None,
        };
        is_web_address(&link).then_some(link)
    }

    /// The link for `77`, or for a key such as `GPU-77`.
    fn own_issue(&self, key: &str) -> Option<String> {
        if let Some(url) = &self.manifest.issue_url {
            let is_key = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            return is_key.then(|| url.of(key));
        }
        let remote = self.remote.as_ref().filter(|_| is_number(key))?;
        Some(remote.link(&remote.path, "issues", key))
    }
}

impl Remote {
    /// Reads `https://host/path`, `ssh://host/path` or `user@host:path`.
    ///
    /// The user's part is dropped: in CI it may hold a token, and the page is
    /// sent round.
    fn parse(url: &str) -> Option<Self> {
        let (scheme, authority, path) = match url.split_once("://") {
            Some((scheme, rest)) => rest.split_once('/').map(|(at, path)| (scheme, at, path))?,
            None => url.split_once(':').map(|(at, path)| ("ssh", at, path))?,
        };
        let host = authority.rsplit('@').next()?;
        let path = path.split(['?', '#']).next()?.trim_matches('/');
        let path = path.trim_end_matches(".git").to_owned();
        let site = match scheme {
            "http" | "https" => format!("{scheme}://{host}"),
            // The port is ssh's, and not the web's.
            _ => format!("https://{}", web_host(host.split(':').next()?)?),
        };
        // Azure's issues and commits have addresses of another form.
        let is_azure = host.contains("dev.azure.com") || host.contains("visualstudio.com");
        (!is_azure).then_some(Self { site, path })
    }

    /// The address of a commit or an issue of the repository at `path`.
    fn link(&self, path: &str, kind: &str, id: &str) -> String {
        let site = &self.site;
        let scope = if site.contains("gitlab") { "/-" } else { "" };
        format!("{site}/{path}{scope}/{kind}/{id}")
    }
}

/// The web's name for a host that is reached by ssh, if that can be told.
fn web_host(host: &str) -> Option<&str> {
    // These are also known as `ssh.github.com`, or by aliases such as `github.com-work`.
    let forges = ["github.com", "gitlab.com", "bitbucket.org"];
    let bare = host
        .trim_start_matches("ssh.")
        .trim_start_matches("altssh.");
    let is_its_alias = |forge: &&str| {
        let rest = bare.strip_prefix(*forge);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_']))
    };
    // With no top-level domain, it is a drive's letter or an alias that only ssh knows.
    let (_, domain) = host.rsplit_once('.')?;
    let is_plain = bare == host && domain.chars().all(|c| c.is_ascii_alphabetic());
    forges
        .into_iter()
        .find(is_its_alias)
        .or(is_plain.then_some(host))
}

fn is_number(text: &str) -> bool {
    text.parse::<u64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The link for `issue`, in a manifest with these top-level keys.
    fn link(remote: &str, keys: &str, issue: &str) -> Option<String> {
        let text = format!("version = 1\n{keys}");
        let manifest = &Manifest::parse("m.toml".as_ref(), &text).unwrap();
        let remote = Remote::parse(remote);
        Repository { manifest, remote }.issue_link(issue)
    }

    #[test]
    fn each_form_of_a_remote_leads_to_the_same_issue() {
        for remote in [
            "https://example.com/a/b",
            "https://example.com/a/b.git/",
            "https://ci:token@example.com/a/b.git?token=1",
            "git@example.com:a/b.git",
            "ssh://git@example.com:2222/a/b.git",
        ] {
            let link = link(remote, "", "#77");
            assert_eq!(link.unwrap(), "https://example.com/a/b/issues/77");
        }
    }

    #[test]
    fn an_alias_of_a_known_site_leads_there() {
        for remote in [
            "git@github.com-work:a/b",
            "ssh://git@ssh.github.com:443/a/b.git",
        ] {
            assert_eq!(
                link(remote, "", "#7").unwrap(),
                "https://github.com/a/b/issues/7"
            );
        }
    }

    #[test]
    fn a_remote_that_is_not_on_the_web_gives_no_link() {
        for remote in [
            "/srv/a.git",
            "../b",
            "C:\\a",
            "work:a/b",
            "file:///a.b/c",
            "git@example.com-work:a/b",
            "git@ssh.dev.azure.com:v3/a/b/c",
            "https://a@dev.azure.com/a/b/_git/c",
        ] {
            assert_eq!(link(remote, "", "#77"), None, "{remote}");
        }
    }

    #[test]
    fn the_manifests_setting_beats_the_remote_and_takes_keys_too() {
        let keys = "issue-url = 'https://bugs.example.com/{}'";
        for (issue, key) in [("#77", "77"), ("77", "77"), ("GPU-77", "GPU-77")] {
            let link = link("git@example.com:a/b", keys, issue);
            assert_eq!(link.unwrap(), format!("https://bugs.example.com/{key}"));
        }
    }

    #[test]
    fn an_issue_of_another_repository_is_on_the_same_site() {
        let link = link("git@gitlab.example.com:a/b", "", "c/d#5");
        assert_eq!(link.unwrap(), "https://gitlab.example.com/c/d/-/issues/5");
    }

    #[test]
    fn other_text_is_no_link() {
        for issue in ["GPU-77", "#1 and #2", "see a/b#1", "javascript://x", "#"] {
            assert_eq!(link("git@example.com:a/b", "", issue), None, "{issue}");
        }
    }
}
