package mqclient

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"mqbridge/internal/mq/mqwire"
)

// field is a run of bytes in the body of one type of request.
type field struct {
	kind       mqwire.Type
	at, length int
}

// mayDiffer lists all that may differ between the two clients' requests. Every
// other byte of every header and body must be equal.
var mayDiffer = map[string]field{
	"process, thread and trace ids": {mqwire.TypeInitialData, 136, 12},
	"product":                       {mqwire.TypeInitialData, 148, 12},
	"random seed":                   {mqwire.TypeInitialData, 228, 12},
	"application name":              {mqwire.TypeConnect, 64, 28},
	"size of the get's buffer":      {mqwire.TypeRequest, 16, 4},
	// The way in which IBM's client scrambles a password is not published, so ours does not offer it.
	"password protections": {mqwire.TypeInitialData, 208, 4},
}

// handleAt gives the place of the object handle in a segment's body, or -1.
func handleAt(s segment) int {
	switch kind := s.kind(); {
	case kind == mqwire.TypeRequest:
		return 4
	case kind >= mqwire.TypeConnect && s.flags()&mqwire.FlagFirst != 0:
		return 12
	default:
		return -1
	}
}

func requestsIn(recording []segment) []segment {
	return slices.DeleteFunc(slices.Clone(recording), func(s segment) bool { return !s.fromClient })
}

// withoutHousekeeping drops the calls that IBM's Java classes add of their own
// accord, with their replies: after the inquiry that is part of connecting they
// open the queue manager several times more, and before they disconnect they commit.
func withoutHousekeeping(recording []segment) (kept []segment) {
	extraHandles, opens := map[int32]bool{}, 0
	for i := 0; i < len(recording); i++ {
		s, extra := recording[i], false
		switch s.kind() {
		case mqwire.TypeOpen:
			opens++
			if extra = opens > 1; extra {
				extraHandles[recording[i+1].body().Int(12)] = true
			}
		case mqwire.TypeInquire, mqwire.TypeClose:
			extra = extraHandles[s.body().Int(12)]
		case mqwire.TypeCommit:
			extra = recording[i+2].kind() == mqwire.TypeBackout
		default:
		}
		if extra {
			i++
		} else {
			kept = append(kept, s)
		}
	}
	return kept
}

// comparableRequests returns the requests with what may differ blanked out, and with the
// handles, which the server chooses, numbered in order of first use.
func comparableRequests(recording []segment) []segment {
	requests, handles := requestsIn(recording), map[int32]int32{}
	for i := range requests {
		s := &requests[i]
		s.raw = slices.Clone(s.raw)
		for _, f := range mayDiffer {
			if f.kind == s.kind() {
				clear(s.body().Bytes(f.at, f.length))
			}
		}
		if at := handleAt(*s); at >= 0 && s.body().Int(at) > 0 {
			handle := s.body().Int(at)
			if handles[handle] == 0 {
				handles[handle] = int32(len(handles) + 1)
			}
			s.body().SetInt(at, handles[handle])
		}
	}
	return requests
}

// highestPlainLevel is the last protocol level without scrambled passwords. Without
// TLS our client offers it from the start, where IBM's is brought down to it.
const highestPlainLevel = 12

func compareRequests(t *testing.T, m manner, ours, ibms []segment) {
	t.Helper()
	got, want := comparableRequests(ours), comparableRequests(ibms)
	if !m.tls {
		want[0].body().SetBytes(idLevel, highestPlainLevel)
	}
	if kinds(got) != kinds(want) {
		t.Fatalf("the requests are\n%s, and IBM's\n%s", kinds(got), kinds(want))
	}
	for i := range got {
		g, w := got[i], want[i]
		where := fmt.Sprintf("request %d, type %02X", i, byte(w.kind()))
		compareBytes(t, where+", header", g.raw[:len(g.raw)-len(g.body().Data)], w.raw[:len(w.raw)-len(w.body().Data)])
		compareBytes(t, where+", body", g.body().Data, w.body().Data)
	}
}

func kinds(segments []segment) string {
	var types []byte
	for _, s := range segments {
		types = append(types, byte(s.kind()))
	}
	return fmt.Sprintf("% X", types)
}

// compareBytes reports the first few words of four bytes that differ.
func compareBytes(t *testing.T, where string, got, want []byte) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s has %d bytes, and IBM's %d", where, len(got), len(want))
	}
	end := min(len(got), len(want))
	for at, reported := 0, 0; at < end && reported < 5; at += 4 {
		if g, w := got[at:min(at+4, end)], want[at:min(at+4, end)]; !bytes.Equal(g, w) {
			t.Errorf("%s at %d is %x, and IBM's %x", where, at, g, w)
			reported++
		}
	}
}
