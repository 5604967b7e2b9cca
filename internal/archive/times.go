package archive

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const timeHint = "write 2026-12-25T09:30:00Z, '2026-12-25 09:30', 2026-12-25, or how long ago, as in 90m, 2h or 3d"

var (
	// yearFirst is a date, then perhaps a time of day, then perhaps a zone.
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:T| +)(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?)? *(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?(?: UTC)?$`)
	dayCount  = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)
	months    = regexp.MustCompile(`^-?\d+ *M( ago)?$`)

	// ambiguous lists the forms that people mean in more than one way.
	ambiguous = []struct {
		form *regexp.Regexp
		why  string
	}{
		{regexp.MustCompile(`^\d\d?[-/.]\d\d?([-/.]\d{2,4}( |T|$)|$)`), "it could have the day or the month first"},
		{regexp.MustCompile(`^\d\d?:\d\d`), "it has no date"},
		{regexp.MustCompile(`^\d+$`), "it is a number with no unit"},
		{regexp.MustCompile(`:\d\d *[AP]M\b`), "it is not on the 24-hour clock"},
		{regexp.MustCompile(`:\d\d *[A-Z]{2,5}$`), "a zone's name can stand for several offsets, so give one such as +01:00"},
		{regexp.MustCompile(`^(TODAY|YESTERDAY)`), "when a day starts depends on the zone"},
	}
)

// ParseTime reads a time as people type it: RFC 3339, a date with or without a
// time of day, "now", or how long before now. It is in UTC unless it has an offset.
func ParseTime(text string, now time.Time) (time.Time, error) {
	typed := strings.ToUpper(strings.TrimSpace(text))
	if typed == "NOW" {
		return now.UTC(), nil
	}
	if m := yearFirst.FindStringSubmatch(typed); m != nil {
		zone := "Z"
		if strings.ContainsAny(m[6], "+-") {
			zone = (strings.ReplaceAll(m[6], ":", "") + "00")[:5]
		}
		t, err := time.Parse("2006-1-2 15:04:05Z0700",
			fmt.Sprintf("%s-%s-%s %s%s%s", m[1], m[2], m[3], cmp.Or(m[4], "00:00"), cmp.Or(m[5], ":00"), zone))
		if err != nil || t.Year() < 1900 {
			return time.Time{}, fmt.Errorf("%q is not a date and time that a message can have; the order is year, month, day", text)
		}
		return t.UTC(), nil
	}
	for _, a := range ambiguous {
		if a.form.MatchString(typed) {
			return time.Time{}, fmt.Errorf("%.80q is ambiguous: %s; %s", text, a.why, timeHint)
		}
	}
	if months.MatchString(text) {
		return time.Time{}, fmt.Errorf("%.80q is ambiguous: M could be minutes or months; %s", text, timeHint)
	}
	ago, err := ParseAge(strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(typed), " ago"), "-"))
	if err != nil {
		return time.Time{}, fmt.Errorf("%.80q is not a time; %s", text, timeHint)
	}
	return now.Add(-ago).UTC(), nil
}

// ParseAge reads a duration that may start with days of 24 hours, such as 90m, 30d or 1d12h.
func ParseAge(text string) (time.Duration, error) {
	if months.MatchString(strings.TrimSpace(text)) {
		return 0, fmt.Errorf("%.80q is ambiguous: M could be minutes or months; write it as 90m or 30d", text)
	}
	rest, days := strings.ToLower(strings.ReplaceAll(text, " ", "")), 0.0
	if m := dayCount.FindStringSubmatch(rest); m != nil {
		days, _ = strconv.ParseFloat(m[1], 64) // too many digits give infinity, which is refused below
		rest = cmp.Or(m[2], "0")
	}
	d, err := time.ParseDuration(rest)
	inDays := days * float64(24*time.Hour)
	if err != nil || strings.ContainsAny(rest, "+-") || inDays+float64(d) >= math.MaxInt64 {
		return 0, fmt.Errorf("%.80q is not a length of time; write it as 90m, 12h or 30d", text)
	}
	return time.Duration(inDays) + d, nil
}
