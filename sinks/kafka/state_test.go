package kafka

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"mqbridge/sinks"
	"mqbridge/testenv"
)

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	testenv.Require(t, err)
	return bytes.TrimSpace(data)
}

func TestVersion1FormatsAreReadAndWritten(t *testing.T) {
	savedState, savedMarker := fixture(t, "state-v1.json"), fixture(t, "marker-v1.json")
	s, err := parseState(savedState)
	testenv.Require(t, err)
	found, err := parseMarker(savedMarker, 86)
	testenv.Require(t, err)
	if want := (position{Batch: 41, Token: "7f3a9c-41", Offset: 86}); *found != want || *s.Marker != want {
		t.Errorf("the marker is %+v and the state's is %+v, want %+v", found, s.Marker, want)
	}
	if got := s.encode(); !bytes.Equal(got, savedState) {
		t.Errorf("the state is written as %s", got)
	}
	if got := encodeMarker(sinks.Batch{Number: 41, Token: found.Token}, refusals{}); !bytes.Equal(got, savedMarker) {
		t.Errorf("the marker is written as %s", got)
	}
}

func TestOtherFormatsAreUnrecognised(t *testing.T) {
	for _, text := range []string{`{"kafka":2,"version":2}`, `{}`, `null`, "\x01\x02"} {
		_, stateErr := parseState([]byte(text))
		_, markerErr := parseMarker([]byte(text), 0)
		if !errors.Is(stateErr, sinks.ErrUnrecognised) || !errors.Is(markerErr, sinks.ErrUnrecognised) {
			t.Errorf("%q gave %v and %v, want ErrUnrecognised twice", text, stateErr, markerErr)
		}
	}
}
