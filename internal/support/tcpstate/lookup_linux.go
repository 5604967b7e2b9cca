package tcpstate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are the structures and constants of sock_diag(7), from linux/inet_diag.h.
type (
	socketID struct {
		LocalPort, RemotePort [2]byte
		Local, Remote         [16]byte
		Interface             uint32
		Cookie                [2]uint32
	}
	request struct {
		Header                          unix.NlMsghdr
		Family, Protocol, Extensions, _ uint8
		States                          uint32
		ID                              socketID
	}
	reply struct {
		Header                                     unix.NlMsghdr
		Family, State, Timer, Retransmits          uint8
		ID                                         socketID
		Expires, ReadQueue, WriteQueue, UID, Inode uint32
	}
)

const (
	attributeInfo    = 2
	stateEstablished = 1
	anyValue         = ^uint32(0)
)

// Lookup finds the established socket, in this network namespace, that has these two addresses.
func Lookup(local, remote netip.AddrPort) (s Socket, established bool, err error) {
	answer, err := exchange(newRequest(local, remote))
	if errors.Is(err, unix.ENOENT) {
		return s, false, nil
	}
	if err != nil {
		return s, false, err
	}
	var r reply
	length, err := binary.Decode(answer, binary.NativeEndian, &r)
	if err != nil || r.State != stateEstablished {
		return s, false, err
	}
	return Socket{Unsent: unsentIn(answer[length:]), Unread: int(r.ReadQueue)}, true, nil
}

func newRequest(local, remote netip.AddrPort) request {
	r := request{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, Extensions: 1 << (attributeInfo - 1), States: anyValue}
	r.Header = unix.NlMsghdr{Len: uint32(binary.Size(r)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if local.Addr().Unmap().Is4() {
		r.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(r.ID.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(r.ID.RemotePort[:], remote.Port())
	copy(r.ID.Local[:], local.Addr().Unmap().AsSlice())
	copy(r.ID.Remote[:], remote.Addr().Unmap().AsSlice())
	r.ID.Cookie = [2]uint32{anyValue, anyValue}
	return r
}

// diag is the process's socket for these questions, opened at the first.
// Opening one for each would cost more than the question does.
var diag struct {
	sync.Mutex
	fd   int
	open bool
}

// exchange never waits, as the kernel answers within the write.
func exchange(r request) ([]byte, error) {
	var question bytes.Buffer
	if err := binary.Write(&question, binary.NativeEndian, r); err != nil {
		return nil, err
	}
	answer := make([]byte, 2048)
	diag.Lock()
	defer diag.Unlock()
	if !diag.open {
		fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
		if err != nil {
			return nil, err
		}
		diag.fd, diag.open = fd, true
	}
	if _, err := unix.Write(diag.fd, question.Bytes()); err != nil {
		return nil, err
	}
	n, err := unix.Read(diag.fd, answer)
	if err != nil {
		return nil, err
	}
	if binary.NativeEndian.Uint16(answer[4:]) == unix.NLMSG_ERROR {
		return nil, unix.Errno(-int32(binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:])))
	}
	return answer[:n], nil
}

// unsentIn reads tcpi_notsent_bytes from a reply's attributes, or gives 0 if the kernel has none.
func unsentIn(attributes []byte) int {
	const offset = unix.SizeofNlAttr + int(unsafe.Offsetof(unix.TCPInfo{}.Notsent_bytes))
	for len(attributes) >= unix.SizeofNlAttr {
		length, kind := int(binary.NativeEndian.Uint16(attributes)), binary.NativeEndian.Uint16(attributes[2:])
		if length < unix.SizeofNlAttr || length > len(attributes) {
			break
		}
		if kind == attributeInfo && length >= offset+4 {
			return int(binary.NativeEndian.Uint32(attributes[offset:]))
		}
		aligned := (length + unix.NLA_ALIGNTO - 1) &^ (unix.NLA_ALIGNTO - 1)
		attributes = attributes[min(aligned, len(attributes)):]
	}
	return 0
}

// Yield offers the processor to another thread, such as the reader of a socket that is being watched.
func Yield() { _, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0) } // It cannot fail.
