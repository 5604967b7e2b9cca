package tcpstate

import (
	"net"
	"testing"
	"time"

	"mqbridge/testenv"
)

func TestLookupShowsWhatIsUnsentAndUnread(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Require(t, err)
	defer listener.Close()
	reader, err := net.Dial("tcp", listener.Addr().String())
	testenv.Require(t, err)
	writer, err := listener.Accept()
	testenv.Require(t, err)
	defer writer.Close()
	from, to := writer.LocalAddr().(*net.TCPAddr).AddrPort(), reader.LocalAddr().(*net.TCPAddr).AddrPort()

	testenv.Require(t, writer.SetWriteDeadline(time.Now().Add(100*time.Millisecond)))
	if _, err := writer.Write(make([]byte, 64<<20)); err == nil {
		t.Fatal("the buffers took everything")
	}
	if s, established, err := Lookup(from, to); !established || s.Unsent == 0 || s.Unread != 0 {
		t.Errorf("the writer: %+v, %t, %v", s, established, err)
	}
	if s, established, err := Lookup(to, from); !established || s.Unsent != 0 || s.Unread == 0 {
		t.Errorf("the reader: %+v, %t, %v", s, established, err)
	}
	testenv.Require(t, reader.Close())
	if _, established, err := Lookup(to, from); established || err != nil {
		t.Errorf("after the close: %t, %v", established, err)
	}
}
