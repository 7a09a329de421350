//! `roxy config`.

use std::ffi::OsString;
use std::path::{Path, PathBuf, absolute};

use super::Status;
use super::arguments::Server;
use super::output::{indented_text, note, print};
use crate::client::session::object;
use crate::json::Writer;

pub struct Application {
    id: &'static str,
    title: &'static str,
    file: &'static str,
    /// The member of the file that holds the servers.
    section: &'static str,
    names_transport: bool,
    /// What to do instead, if the file cannot hold a URL.
    for_url: Option<&'static str>,
}

static APPLICATIONS: [Application; 4] = [
    Application {
        id: "claude-desktop",
        title: "Claude Desktop",
        file: "claude_desktop_config.json (Settings > Developer > Edit Config)",
        section: "mcpServers",
        names_transport: false,
        for_url: Some("Its file takes no URL. Add the server under Settings > Connectors > Add custom connector."),
    },
    Application {
        id: "claude-code",
        title: "Claude Code",
        file: ".mcp.json",
        section: "mcpServers",
        names_transport: true,
        for_url: None,
    },
    Application {
        id: "cursor",
        title: "Cursor",
        file: ".cursor/mcp.json",
        section: "mcpServers",
        names_transport: false,
        for_url: None,
    },
    Application {
        id: "vscode",
        title: "VS Code",
        file: ".vscode/mcp.json",
        section: "servers",
        names_transport: true,
        for_url: None,
    },
];

pub fn application(id: &str) -> Result<&'static Application, String> {
    let known = || APPLICATIONS.each_ref().map(|application| application.id).join(", ");
    APPLICATIONS
        .iter()
        .find(|application| application.id == id)
        .ok_or_else(|| format!("--for takes one of {}.", known()))
}

pub struct Request {
    pub server: Server,
    pub only: Option<&'static Application>,
    pub name: Option<String>,
    pub environment: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
}

pub fn print_entries(request: &Request, as_json: bool) -> Status {
    let entries = APPLICATIONS.iter().map(|application| (application, request.file_for(application)));
    print(&match request.only.map(|application| request.file_for(application)) {
        Some(Ok(file)) => indented_text(&file),
        Some(Err(advice)) => {
            note(advice);
            return Status::Refused;
        }
        None if as_json => indented_text(&object(|out| {
            entries.for_each(|(application, file)| _ = out.key(application.id).raw(file.as_deref().unwrap_or("null")));
        })),
        None => {
            let section = |(application, file): (&Application, Result<String, &str>)| match file {
                Ok(file) => format!("{}: {}\n{}", application.title, application.file, indented_text(&file)),
                Err(advice) => format!("{}\n{advice}", application.title),
            };
            entries.map(section).collect::<Vec<_>>().join("\n\n")
        }
    });
    Status::Success
}

impl Request {
    fn file_for(&self, application: &Application) -> Result<String, &'static str> {
        let transport = |name: &'static str| application.names_transport.then_some(name);
        let entry = match &self.server {
            Server::Url(_) if let Some(advice) = application.for_url => return Err(advice),
            Server::Url(url) => object(|out| {
                write_pairs(out.optional("type", transport("http")).key("url").str(url), "headers", &self.headers)
            }),
            Server::Script(_, command) | Server::Command(command) => object(|out| {
                // An application starts its servers in a folder, and with a PATH, of its own.
                out.optional("type", transport("stdio")).key("command").str(&located(&command[0]).to_string_lossy());
                out.key("args").strings(command[1..].iter().map(|word| anchored(word).to_string_lossy().into_owned()));
                write_pairs(out, "env", &self.environment);
            }),
        };
        let name = self.name.clone().unwrap_or_else(|| self.natural_name());
        Ok(object(|out| _ = out.key(application.section).raw("{").name(&name).raw(entry).raw("}")))
    }

    /// The most specific part of the server's place that says something.
    fn natural_name(&self) -> String {
        const VAGUE: [&str; 9] = ["api", "bin", "index", "mcp", "mcp-server", "public", "server", "src", "www"];
        let stems =
            |path: PathBuf| path.ancestors().filter_map(|part| Some(part.file_stem()?.to_str()?.to_owned())).collect();
        let parts: Vec<String> = match &self.server {
            Server::Url(url) => {
                let url = reqwest::Url::parse(url).ok();
                url.iter()
                    .filter_map(reqwest::Url::domain)
                    .flat_map(|domain| domain.split('.'))
                    .map(str::to_owned)
                    .collect()
            }
            Server::Script(path, _) => absolute(path).map(stems).unwrap_or_default(),
            Server::Command(_) => std::env::current_dir().map(stems).unwrap_or_default(),
        };
        let name = parts.into_iter().find(|part| !VAGUE.contains(&part.as_str())).unwrap_or_else(|| "server".into());
        name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '_', "-")
    }
}

fn write_pairs(out: &mut Writer, member: &'static str, pairs: &[(String, String)]) {
    if !pairs.is_empty() {
        out.key(member).raw(object(|out| pairs.iter().for_each(|(name, value)| _ = out.name(name).str(value))));
    }
}

fn anchored(word: &OsString) -> PathBuf {
    absolute(word).ok().filter(|path| path.is_file()).unwrap_or_else(|| word.into())
}

fn located(program: &OsString) -> PathBuf {
    if Path::new(program).components().count() > 1 {
        return anchored(program);
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders)
        .map(|folder| folder.join(program))
        .find(|path| path.is_absolute() && path.is_file());
    found.unwrap_or_else(|| program.into())
}
