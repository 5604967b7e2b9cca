package budget

import (
	"errors"
	"net"
	"testing"

	"mqbridge/mqcore/message"
)

const mib = 1 << 20

func wantReason(t *testing.T, err error, reason message.Reason) {
	t.Helper()
	if err != nil && !errors.Is(err, reason) || err == nil && reason != message.ReasonNone {
		t.Fatalf("got %v, want %v", err, reason)
	}
}

func TestARefusedBodyMakesWayForAnother(t *testing.T) {
	b := New(128 * mib)
	var first, second, small Share
	wantReason(t, b.Grow(&first, 8*mib), message.ReasonNone)
	wantReason(t, b.Grow(&second, 8*mib), message.ReasonNone)
	wantReason(t, b.Grow(&small, SmallBytes), message.ReasonNone)
	wantReason(t, b.Grow(&second, 9*mib), message.ReasonStorageNotAvailable)
	wantReason(t, b.Grow(&first, 16*mib), message.ReasonNone)
	for _, s := range []*Share{&first, &first, &second, &small} {
		s.Release()
	}
	if b.inFlight != 0 {
		t.Fatalf("%d bytes are still held", b.inFlight)
	}
}

func TestABodyThatCanNeverFitIsNotWorthSendingAgain(t *testing.T) {
	wantReason(t, New(128*mib).Grow(new(Share), 16*mib+1), message.ReasonMsgTooBigForQMgr)
}

func TestAMessageOverTheWholeBudgetCanBeReadAlone(t *testing.T) {
	b := New(128 * mib)
	var first, second Share
	wantReason(t, b.GrowToRead(&first, 50*mib), message.ReasonNone)
	wantReason(t, b.GrowToRead(&second, 50*mib), message.ReasonStorageNotAvailable)
}

func TestOneAddressGetsHalfOfTheSeats(t *testing.T) {
	seats := NewSeats(4)
	var leaves []func()
	for i, step := range []struct {
		host   byte
		seated bool
	}{{1, true}, {1, true}, {1, false}, {2, true}, {3, true}, {4, false}} {
		leave, ok := seats.Take(&net.TCPAddr{IP: net.IPv4(192, 0, 2, step.host), Port: i})
		if ok != step.seated {
			t.Fatalf("connection %d: seated is %v", i, ok)
		}
		if ok {
			leaves = append(leaves, leave)
		}
	}
	for _, leave := range leaves {
		leave()
	}
	if seats.Taken() != 0 || len(seats.byAddress) != 0 {
		t.Fatalf("%d seats and %d addresses are left", seats.Taken(), len(seats.byAddress))
	}
}
