package message

// maxChainedHeaders bounds the headers that are looked behind. Any more count as data.
const maxChainedHeaders = 64

// ApplicationData is Payload behind every known header, in any order: also an
// MQMDE, MQIIH, MQCIH, MQWIH or version 1 RFH. It starts at the first header that
// is not sound. Data is the tail of the body.
func (m *Message) ApplicationData() Payload {
	rest := m.wholeBody()
	if m.isLaterSegment() {
		return rest
	}
	for range maxChainedHeaders {
		next, found := cutHeader(rest)
		if !found {
			break
		}
		rest = next
	}
	return rest
}

// cutHeader returns what follows the header that starts p.
func cutHeader(p Payload) (rest Payload, found bool) {
	switch p.Format {
	case FormatString, FormatNone:
		return rest, false
	case FormatRFH2:
		_, rest, err := cutRFH2(p)
		return rest, err == nil
	}
	h := convertHeader(p, CCSIDUTF8, p.Encoding)
	if h == nil {
		return rest, false
	}
	return h.rest(), true
}
