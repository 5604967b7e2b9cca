package archive

import (
	"strings"
	"testing"
	"time"
)

func TestTimesAreReadAsPeopleTypeThem(t *testing.T) {
	now := epoch.In(time.FixedZone("far", 9*3600))
	for want, spellings := range map[string][]string{
		"2026-12-25T09:30:00Z": {
			"2026-12-25T09:30:00Z", "2026-12-25t09:30:00z", " 2026-12-25 09:30\r\n", "2026/12/25 9:30:00", "2026-12-25 09:30 utc", "now",
			"2026-12-25T10:30:00+01:00", "2026-12-25 04:30 -0500", "2026-12-25T11:30+02", "2026-12-25 09:30:00 +0000 UTC",
		},
		"2026-12-25T09:30:00.12Z": {"2026-12-25T09:30:00.12Z", "2026-12-25 09:30:00,120"},
		"2026-01-02T00:00:00Z":    {"2026-01-02", "2026-1-2", "2026.01.02", "2026-01-02Z"},
		"2026-12-25T08:00:00Z":    {"90m", "1h30m", "1.5h", "1H 30M", "-90m", "90m ago"},
		"2026-12-22T09:30:00Z":    {"3d", "3D", "2d24h"},
	} {
		for _, typed := range spellings {
			if got, err := ParseTime(typed, now); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q: got %v and %v, want %s", typed, got, err, want)
			}
		}
	}
}

func TestUnclearTimesAreRefusedWithTheReason(t *testing.T) {
	for typed, reason := range map[string]string{
		"12/11/2026": "day or the month", "11.12.26 09:30": "day or the month", "09:30": "no date", "30": "no unit", "20261225": "no unit",
		"6M": "minutes or months", "2026-12-25 09:30 CST": "zone's name", "2026-12-25 9:30 pm": "24-hour", "yesterday": "zone",
		"2026-25-12": "year, month, day", "2026-02-30": "year, month, day", "0001-01-01": "year, month, day",
		"": "not a time", "soon": "not a time", "9999999d": "not a time", "--2h": "not a time", "+2h": "not a time",
	} {
		if got, err := ParseTime(typed, epoch); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v and %v", typed, got, err)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"2026-12-25T09:30:00.12+01:00", "2026/1/2 9:30", "1d12h ago"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		got, err := ParseTime(typed, epoch)
		if err != nil {
			return
		}
		if got.IsZero() {
			t.Fatal("it would be taken for no limit")
		}
		if standard, err := time.Parse(time.RFC3339, typed); err == nil && !standard.Equal(got) {
			t.Fatalf("got %v, want %v", got, standard)
		}
	})
}
