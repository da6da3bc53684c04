//! Tells whether a loopback connection comes from the user who runs this process.
//!
//! Any local user can connect to a loopback port. Asking the system who did so needs nothing of the
//! client, so the address that we hand out stays a plain one.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::sync::Once;

use listeners::{Protocol, SocketState};
use perigee_base::Os;
use perigee_base::process::bare;
use sysinfo::{Pid, ProcessesToUpdate, System, UpdateKind};
use tokio::net::TcpStream;

/// A client may reach an IPv4 port through an IPv6 socket.
const LINUX_TABLES: [&str; 2] = ["/proc/net/tcp", "/proc/net/tcp6"];

/// A table is not read in one instant, so a row can be missed while others come and go.
const ATTEMPTS: usize = 3;

/// Whether the connection comes from this process's user. `false` also if the owner cannot be found
/// out.
pub async fn is_own_user(stream: &TcpStream) -> bool {
    let (Ok(server), Ok(client)) = (stream.local_addr(), stream.peer_addr()) else { return false };
    let look_up = move || {
        (0..ATTEMPTS).find_map(|_| match Os::CURRENT {
            Os::Linux => is_own_by_socket(server, client),
            Os::Mac | Os::Windows => is_own_by_process(client),
        })
    };
    let is_own = matches!(tokio::task::spawn_blocking(look_up).await, Ok(Some(true)));
    if !is_own {
        // Another user must not be able to fill the log.
        static LOGGED: Once = Once::new();
        LOGGED.call_once(|| {
            tracing::warn!("refused a connection to {server} that is not known to be this user's");
        });
    }
    is_own
}

/// Linux lists each socket with its owner.
fn is_own_by_socket(server: SocketAddr, client: SocketAddr) -> Option<bool> {
    let tables = LINUX_TABLES.iter().flat_map(File::open);
    let rows = tables.flat_map(|table| BufReader::new(table).lines().map_while(io::Result::ok));
    have_one_owner(rows, server, client)
}

/// Compares the two ends of a connection. `None` if either is missing from `rows`.
fn have_one_owner(
    rows: impl Iterator<Item = String>,
    server: SocketAddr,
    client: SocketAddr,
) -> Option<bool> {
    let mut server_owner = None;
    let mut client_owner = None;
    for socket in rows.filter_map(|row| OpenSocket::parse(&row)) {
        if (socket.local, socket.remote) == (server, client) {
            server_owner = Some(socket.owner);
        } else if (socket.local, socket.remote) == (client, server) {
            client_owner = Some(socket.owner);
        }
        if server_owner.is_some() && client_owner.is_some() {
            return Some(server_owner == client_owner);
        }
    }
    None
}

/// A row of one of the [`LINUX_TABLES`].
struct OpenSocket {
    local: SocketAddr,
    remote: SocketAddr,
    owner: u32,
}

impl OpenSocket {
    fn parse(row: &str) -> Option<Self> {
        let columns: Vec<_> = row.split_whitespace().collect();
        let [_, local, remote, _, _, _, _, owner, _, inode, ..] = columns[..] else { return None };
        // A socket that its program has closed lingers with no inode, and is listed as root's.
        if inode == "0" {
            return None;
        }
        Some(Self {
            local: parse_address(local)?,
            remote: parse_address(remote)?,
            owner: owner.parse().ok()?,
        })
    }
}

/// `ADDRESS:PORT` in hex. The address is written as 32-bit words in this machine's byte order.
fn parse_address(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let mut bytes = Vec::new();
    for start in (0..words.len()).step_by(8) {
        let word = u32::from_str_radix(words.get(start..start + 8)?, 16).ok()?;
        bytes.extend(word.to_ne_bytes());
    }
    let address = match <[u8; 4]>::try_from(bytes) {
        Ok(version_4) => IpAddr::from(version_4),
        Err(bytes) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    Some(SocketAddr::new(address.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

/// macOS and Windows name the processes that hold a socket. `None` if no holder is seen, as macOS
/// hides those of other users.
fn is_own_by_process(client: SocketAddr) -> Option<bool> {
    let mut holders = Vec::new();
    for socket in listeners::get_all().ok()? {
        let address = SocketAddr::new(socket.socket.ip().to_canonical(), socket.socket.port());
        // Windows lists a closed connection as held by process 0.
        let is_connection = !matches!(socket.state, SocketState::Listen | SocketState::TimeWait);
        if socket.protocol == Protocol::TCP && is_connection && address == client {
            holders.push(Pid::from_u32(socket.process.pid));
        }
    }
    if holders.is_empty() {
        return None;
    }
    let this_process = Pid::from_u32(std::process::id());
    let mut wanted = holders.clone();
    wanted.push(this_process);
    wanted.sort();
    wanted.dedup();
    let mut system = System::new().ok()?;
    let details = bare().with_user(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&wanted), true, details);
    let user_of = |pid: Pid| system.process(pid)?.user_id();
    let own_user = user_of(this_process)?;
    Some(holders.into_iter().all(|holder| user_of(holder) == Some(own_user)))
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, TcpListener};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn in_table(address: SocketAddr) -> String {
        let bytes = match address.ip() {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        };
        let mut text = String::new();
        for word in bytes.chunks(4) {
            text += &format!("{:08X}", u32::from_ne_bytes(word.try_into().unwrap()));
        }
        format!("{text}:{:04X}", address.port())
    }

    fn row(local: &str, remote: &str, owner: u32, inode: u32) -> String {
        let [local, remote] = [local, remote].map(|address| in_table(address.parse().unwrap()));
        format!(
            "  1: {local} {remote} 01 00000000:00000000 00:00000000 00000000 {owner} 0 {inode} 1"
        )
    }

    #[test]
    fn only_an_open_socket_of_this_very_connection_names_the_client() {
        let (server, client) = ("127.0.0.1:80", "127.0.0.1:5000");
        let check = |clients_row: String| {
            let rows = ["sl local_address".to_owned(), clients_row, row(server, client, 0, 7)];
            have_one_owner(rows.into_iter(), server.parse().unwrap(), client.parse().unwrap())
        };
        assert_eq!(check(row(client, server, 0, 8)), Some(true));
        assert_eq!(
            check(row("[::ffff:127.0.0.1]:5000", "[::ffff:127.0.0.1]:80", 0, 8)),
            Some(true)
        );
        assert_eq!(check(row(client, server, 1000, 8)), Some(false));
        assert_eq!(check(row(client, server, 0, 0)), None);
        assert_eq!(check(row(client, "127.0.0.1:81", 0, 8)), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_address_reads_back(address: IpAddr, port: u16, junk in "[0-9Aé:+]{0,40}") {
            let text = in_table(SocketAddr::new(address, port));
            prop_assert_eq!(parse_address(&text), Some(SocketAddr::new(address.to_canonical(), port)));
            prop_assert_eq!(parse_address(&format!("é{junk}")), None);
        }
    }

    /// The way of macOS and Windows works on Linux too, where it is only slower.
    #[test]
    fn our_own_connection_is_known_by_its_process() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        assert_eq!(is_own_by_process(client.local_addr().unwrap()), Some(true));
        assert_eq!(is_own_by_process(listener.local_addr().unwrap()), None);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn another_users_connection_is_told_apart_in_both_ways() {
        use std::os::unix::fs::MetadataExt;
        use std::os::unix::process::CommandExt;
        use std::process::{Command, Stdio};
        use std::time::{Duration, Instant};

        // Only root can start a program as someone else.
        if std::fs::metadata("/proc/self").unwrap().uid() != 0 {
            return;
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let server = listener.local_addr().unwrap();
        let script = format!("exec 3<>/dev/tcp/127.0.0.1/{}; read -r _", server.port());
        let mut shell = Command::new("bash");
        let mut shell =
            shell.args(["-c", &script]).uid(54321).stdin(Stdio::piped()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        let (_connection, client) = loop {
            if let Ok(accepted) = listener.accept() {
                break accepted;
            }
            assert!(Instant::now() < deadline, "the other user did not connect");
            std::thread::sleep(Duration::from_millis(10));
        };
        let found = [is_own_by_socket(server, client), is_own_by_process(client)];
        shell.wait().unwrap();
        assert_eq!(found, [Some(false); 2]);
    }
}
