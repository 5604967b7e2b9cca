package cases

import (
	"encoding/binary"
	"io"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"mqbridge/testenv/relay"
)

// kafkaLink is one test's way to the shared broker, on which it can make faults.
type kafkaLink struct {
	*relay.Relay
	// muteAfter is the kind of request after which a connection gets no more replies.
	muteAfter atomic.Pointer[kmsg.Key]
}

// relayedRig is newRig with a relay between the bridge and the broker.
func relayedRig(t *testing.T) (*rig, *kafkaLink) {
	t.Parallel()
	link := newKafkaLink(t)
	return rigWith(t, sharedBroker(t), "bootstrap.servers="+link.Front), link
}

func newKafkaLink(t *testing.T) *kafkaLink {
	sharedBroker(t) // which provides the routes
	route := <-spareRoutes
	t.Cleanup(func() { spareRoutes <- route })
	link := new(kafkaLink)
	link.Relay = relay.Start(t, route.front, route.back, link.forward)
	return link
}

func (l *kafkaLink) forward(broker io.Writer, client io.Reader, deafen func()) {
	for {
		var head [6]byte // a request starts with its length and its kind
		if _, err := io.ReadFull(client, head[:]); err != nil {
			return
		}
		if key := l.muteAfter.Load(); key != nil && *key == kmsg.Key(binary.BigEndian.Uint16(head[4:])) {
			deafen()
		}
		if _, err := broker.Write(head[:]); err != nil {
			return
		}
		if _, err := io.CopyN(broker, client, int64(binary.BigEndian.Uint32(head[:]))-2); err != nil {
			return
		}
	}
}
