package file

import (
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

func TestSettingsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]Size{
		"64MiB": 64 << 20, "64 mib": 64 << 20, "64Mi": 64 << 20, "1.5GB": 1.5e9, "10k": 1e4, "4096": 4096, "512B": 512, "0": 0,
	} {
		var s Settings
		err := yaml.Unmarshal([]byte("{dir: a, maxAge: 1h30m, maxSize: "+typed+", minFree: 1GiB}"), &s)
		if err != nil || s != (Settings{Dir: "a", MaxSize: want, MaxAge: 90 * time.Minute, MinFree: 1 << 30}) {
			t.Errorf("%s: got %+v and %v", typed, s, err)
		}
	}
}

func TestUnclearSizesAreRefused(t *testing.T) {
	for _, typed := range []string{"", "MiB", "-1", "1,5GB", "1.2.3", "5m30s", "64XB", "1e3", "NaN", "9999999999TiB"} {
		if err := new(Size).UnmarshalText([]byte(typed)); err == nil || !strings.Contains(err.Error(), "64MiB") {
			t.Errorf("%q: %v", typed, err)
		}
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for name, s := range map[string]Settings{
		"dir is missing": {}, "dir is a URL": {Dir: "s3://bucket"},
		"maxSize": {Dir: "a", MaxSize: -1}, "maxAge": {Dir: "a", MaxAge: -1}, "minFree": {Dir: "a", MinFree: -1},
	} {
		if _, err := New(s); err == nil || !strings.HasPrefix(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
