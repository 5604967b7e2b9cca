package dmpmqmsg

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

// Offsets in an RFH2. Encoding, CCSID and Format describe what follows it.
const (
	rfh2Length     = 8
	rfh2Encoding   = 12
	rfh2CCSID      = 16
	rfh2Format     = 20
	rfh2Flags      = 28
	rfh2FixedBytes = 36
)

var order = binary.BigEndian

// propertyHeader returns an RFH2 that holds m.Properties, and makes m's descriptor announce it.
func propertyHeader(m *message.Message) []byte {
	header := order.AppendUint32([]byte("RFH "), 2)
	for _, n := range []int32{0, m.Encoding, m.CCSID} {
		header = order.AppendUint32(header, uint32(n))
	}
	header = append(header, (m.Format + "        ")[:rfh2Flags-rfh2Format]...)
	header = order.AppendUint32(order.AppendUint32(header, 0), message.CCSIDUTF8)
	for _, folder := range folders(m.Properties) {
		folder += "   "[:-len(folder)&3]
		header = append(order.AppendUint32(header, uint32(len(folder))), folder...)
	}
	order.PutUint32(header[rfh2Length:], uint32(len(header)))
	m.Encoding, m.CCSID, m.Format = message.EncodingBigEndian, message.CCSIDUTF8, message.FormatRFH2
	return header
}

// folders puts a name such as "jms.Dst" in the folder that it starts with, and any other in usr.
func folders(properties []message.Property) (texts []string) {
	const maxDepth = 16
	var names []string
	members := map[string][]byte{}
	for _, p := range properties {
		path := strings.SplitN(p.Name, ".", maxDepth)
		if len(path) == 1 || path[0] == "usr" {
			path = slices.Insert(path, 0, "usr")
		}
		if members[path[0]] == nil {
			names = append(names, path[0])
		}
		members[path[0]] = appendElement(members[path[0]], path[1:], p)
	}
	for _, name := range names {
		// IBM MQ looks for properties in other folders only if they say so.
		mark := " content='properties'"
		if slices.Contains([]string{"usr", "jms", "mcd", "mqext", "mqps"}, name) {
			mark = ""
		}
		texts = append(texts, fmt.Sprintf("<%s%s>%s</%[1]s>", name, mark, members[name]))
	}
	return texts
}

var markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func appendElement(dst []byte, path []string, p message.Property) []byte {
	if len(path) > 1 {
		return fmt.Appendf(appendElement(fmt.Appendf(dst, "<%s>", path[0]), path[1:], p), "</%s>", path[0])
	}
	var attribute string
	value := markup.Replace(p.Text())
	switch v := p.Value.(type) {
	case nil:
		attribute = " xsi:nil='true'"
	case bool:
		attribute, value = " dt='boolean'", "0"
		if v {
			value = "1"
		}
	case int8, int16, int32, int64:
		attribute = fmt.Sprintf(" dt='i%d'", binary.Size(v))
	case float32, float64:
		attribute = fmt.Sprintf(" dt='r%d'", binary.Size(v))
	case []byte:
		attribute, value = " dt='bin.hex'", fmt.Sprintf("%X", v)
	}
	return fmt.Appendf(dst, "<%s%s>%s</%[1]s>", path[0], attribute, value)
}

// liftProperties undoes propertyHeader, given the properties' names in order.
func liftProperties(m *message.Message, names []string) error {
	mismatch := errors.New(`its "* Property" comments are not those of its first RFH2; remove them to keep that header in the body`)
	if m.Format != message.FormatRFH2 || m.Encoding != message.EncodingBigEndian || len(m.Body) < rfh2FixedBytes {
		return mismatch
	}
	length := int64(order.Uint32(m.Body[rfh2Length:]))
	if length < rfh2FixedBytes || length > int64(len(m.Body)) {
		return mismatch
	}
	alone := message.New(slices.Clone(m.Body[:length]))
	alone.Encoding, alone.CCSID, alone.Format = m.Encoding, m.CCSID, m.Format
	copy(alone.Body[rfh2Format:rfh2Flags], "        ")
	found := alone.AllProperties()
	if len(found) != len(names) {
		return mismatch
	}
	for _, name := range names {
		i := slices.IndexFunc(found, func(p message.Property) bool { return p.Name == name })
		if i < 0 {
			return mismatch
		}
		m.Properties = append(m.Properties, found[i])
	}
	m.Encoding, m.CCSID = int32(order.Uint32(m.Body[rfh2Encoding:])), int32(order.Uint32(m.Body[rfh2CCSID:]))
	m.Format, m.Body = strings.TrimRight(string(m.Body[rfh2Format:rfh2Flags]), " \x00"), m.Body[length:]
	return nil
}
