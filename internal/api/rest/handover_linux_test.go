package rest

import (
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"

	"mqbridge/mqcore"
)

func TestAMessageStaysQueuedIfItsClientLeavesInMidReply(t *testing.T) {
	const ibmGet = "DELETE /ibmmq/rest/v3/messaging/qmgr/QM1/queue/Q/message"
	for _, request := range []string{getRaw, getBatch, ibmGet} {
		for _, size := range []int{0, 1, 100, 50_000, 12 << 20} {
			t.Run(fmt.Sprintf("%s of %d bytes", request, size), func(t *testing.T) {
				f := start(t, "ALTER QMGR MAXMSGL(20000000)", "ALTER QLOCAL(Q) MAXMSGL(20000000)")
				body := strings.Repeat("x", size)
				f.do(putRaw, body, "Content-Type: text/plain").want(201)

				client := must(net.Dial("tcp", f.server.Listener.Addr().String()))
				must(fmt.Fprintf(client, "%s HTTP/1.1\r\nHost: localhost\r\nibm-mq-rest-csrf-token: x\r\n\r\n", request))
				begun := make([]byte, len("HTTP/1.1 200 OK")+size/2)
				must(io.ReadFull(client, begun))
				client.Close()

				f.awaitQueue(func(s mqcore.QueueStatus) bool { return s.Uncommitted == 0 && s.InputHandles == 0 })
				if queued := f.queued("Q"); len(queued) != 1 || queued[0].BackoutCount != 1 {
					t.Fatalf("after %.15q, Q holds %d messages, or the backout is not counted", begun, len(queued))
				}
				f.do(request, "", "ibm-mq-rest-csrf-token: x").want(200, body)
				f.cutPower(1)
				f.wantBodies("Q")
			})
		}
	}
}

// This is what curl does when --max-time ends the pause that --limit-rate makes after a burst.
func TestAMessageStaysQueuedIfItsClientReadsOnceAndGivesUp(t *testing.T) {
	f := start(t)
	f.do(putRaw, "a short message").want(201)

	client := must(net.Dial("tcp", f.server.Listener.Addr().String())).(*net.TCPConn)
	must(fmt.Fprintf(client, "%s HTTP/1.1\r\nHost: localhost\r\n\r\n", getRaw))
	must(client.Read(make([]byte, 1<<16)))
	moreHasArrived := func(fd uintptr) bool {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		return err == nil
	}
	if err := must(client.SyscallConn()).Read(moreHasArrived); err != nil {
		t.Fatal(err)
	}
	client.Close()

	f.awaitQueue(func(s mqcore.QueueStatus) bool { return s.Uncommitted == 0 && s.InputHandles == 0 })
	f.wantBodies("Q", "a short message")
}
