//! A network that has nothing but loopback.

/// Moves the calling thread, and so the threads and processes that it starts from now on, into a
/// new network that has only loopback. What was started before is out of their reach.
///
/// Returns false, and changes nothing, where the system does not allow it: it takes Linux and the
/// capability `CAP_SYS_ADMIN`.
pub fn leave_the_network() -> bool {
    #[cfg(target_os = "linux")]
    return linux::leave().is_some();
    #[cfg(not(target_os = "linux"))]
    false
}

#[cfg(target_os = "linux")]
mod linux {
    use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
    use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space};
    use std::fs::File;
    use std::io::Write;
    use std::net::{Ipv4Addr, TcpListener, TcpStream};
    use std::os::fd::AsFd;

    /// Loopback's index in every network namespace.
    const LOOPBACK: u32 = 1;
    const IFF_UP: u32 = 1;
    const NLM_F_REQUEST: u16 = 1;
    const RTM_NEWLINK: u16 = 16;

    pub(super) fn leave() -> Option<()> {
        // Another thread makes it, so that a failure halfway does not strand the caller.
        let namespace = std::thread::Builder::new().spawn(new_namespace).ok()?.join().ok()??;
        move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network)).ok()
    }

    fn new_namespace() -> Option<File> {
        #[expect(deprecated, reason = "it is unsound only for the table of open files")]
        rustix::thread::unshare(UnshareFlags::NEWNET).ok()?;
        let kernel =
            socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)
                .ok()?;
        File::from(kernel).write_all(&loopback_up()).ok()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
        TcpStream::connect(listener.local_addr().ok()?).ok()?;
        File::open("/proc/thread-self/ns/net").ok()
    }

    /// The request of `ip link set lo up`: an `nlmsghdr` and an `ifinfomsg`, as in rtnetlink(7).
    fn loopback_up() -> Vec<u8> {
        let (length, unused) = (32_u32.to_ne_bytes(), [0; 4]);
        let (kind, flags) = (RTM_NEWLINK.to_ne_bytes(), NLM_F_REQUEST.to_ne_bytes());
        let (index, up) = (LOOPBACK.to_ne_bytes(), IFF_UP.to_ne_bytes());
        [&length[..], &kind, &flags, &unused, &unused, &unused, &index, &up, &up].concat()
    }
}
