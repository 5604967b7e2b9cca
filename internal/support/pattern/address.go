package pattern

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Address is a pattern for IP addresses. The zero value matches every address.
type Address struct {
	Rank string
	// spans has an entry for each of the four parts of IPv4 or the eight of IPv6.
	spans    []span
	loopback bool
	hostName bool
}

type span struct{ low, high uint64 }

// IsHostName reports that only DNS could match the pattern, and so that it matches nothing.
func (a Address) IsHostName() bool { return a.hostName }

// Matches reports whether the pattern covers addr.
func (a Address) Matches(addr netip.Addr) bool {
	addr = addr.Unmap()
	if a.spans == nil {
		return !a.hostName && (!a.loopback || addr.IsLoopback())
	}
	return slices.EqualFunc(a.spans, partsOf(addr), func(s span, part uint64) bool { return s.low <= part && part <= s.high })
}

func partsOf(addr netip.Addr) []uint64 {
	var parts []uint64
	for i, b := range addr.AsSlice() {
		if addr.Is6() && i%2 == 1 {
			parts[i/2] = parts[i/2]<<8 | uint64(b)
		} else {
			parts = append(parts, uint64(b))
		}
	}
	return parts
}

// ParseAddress reads 192.0.2.1, 192.0.*, 192.0.2.1-24, 192.0.2.0/24 or their like in IPv6.
func ParseAddress(text string) (Address, error) {
	var spans []span
	switch prefix, err := netip.ParsePrefix(text); {
	case text == "" || text == "*":
		return Address{}, nil
	case strings.EqualFold(text, "localhost"):
		return Address{Rank: string(rankAnyParts), loopback: true}, nil
	case err == nil:
		spans = spansOfPrefix(prefix.Masked())
	case strings.Contains(text, ":"):
		spans = parseSpans(ipv6Parts(text), 8, 16, 16)
	case strings.ContainsFunc(text, unicode.IsLetter):
		return Address{Rank: " ", hostName: true}, nil // Above "*", and below all others.
	default:
		spans = parseSpans(strings.Split(text, "."), 4, 10, 8)
	}
	if spans == nil {
		return Address{}, fmt.Errorf("%.60q is not an address pattern such as 192.0.2.1, 192.0.*, 192.0.2.1-24 or 2001:db8:*", text)
	}
	a := Address{spans: spans}
	for _, s := range spans {
		a.Rank += fmt.Sprintf("%05d", 99999-(s.high-s.low)) // The narrower, the higher.
	}
	return a, nil
}

func spansOfPrefix(prefix netip.Prefix) []span {
	parts := partsOf(prefix.Addr())
	width := prefix.Addr().BitLen() / len(parts)
	spans := make([]span, len(parts))
	for i, part := range parts {
		free := min(max((i+1)*width-prefix.Bits(), 0), width)
		spans[i] = span{part, part | (1<<free - 1)}
	}
	return spans
}

func ipv6Parts(text string) []string {
	before, after, elided := strings.Cut(text, "::")
	if !elided {
		return strings.Split(text, ":")
	}
	split := func(side string) []string {
		if side == "" {
			return nil
		}
		return strings.Split(side, ":")
	}
	left, right := split(before), split(after)
	return slices.Concat(left, slices.Repeat([]string{"0"}, max(8-len(left)-len(right), 1)), right)
}

// parseSpans returns nil for a bad pattern. The last asterisk stands for the missing parts too.
func parseSpans(parts []string, count, base, bits int) []span {
	for i, part := range slices.Backward(parts) {
		if part == "*" && len(parts) < count {
			parts = slices.Insert(parts, i, slices.Repeat([]string{"*"}, count-len(parts))...)
			break
		}
	}
	if len(parts) != count {
		return nil
	}
	spans := make([]span, count)
	for i, part := range parts {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		low, lowErr := strconv.ParseUint(from, base, bits)
		high, highErr := strconv.ParseUint(to, base, bits)
		switch {
		case part == "*":
			spans[i] = span{0, 1<<bits - 1}
		case lowErr != nil || highErr != nil || low > high:
			return nil
		default:
			spans[i] = span{low, high}
		}
	}
	return spans
}
