package message

import (
	"encoding/hex"
	"slices"
	"strings"
)

const (
	userFolder = "usr"
	// bodyTypeProperty tells a JMS client which class of message to make.
	bodyTypeProperty = "mcd.Msd"
)

// leadingFolders come first in a header, in the order in which JMS clients write them.
var leadingFolders = []string{"mcd", "jms", userFolder}

// systemFolders are IBM's. Any other dotted name is that of a user's property.
var systemFolders = []string{"mcd", "jms", "mqps", "mqext", "mq", "mq_usr", "mqtt", "psc", "pscr", "ibm", "sib", "sib_usr", "sib_context"}

// WithPropertiesInRFH2 returns the message with its Properties moved into an RFH2,
// behind any MQDLH or MQXQH. The folders of those that are there already join it.
// It returns m itself if there are none to move, or if m is a segment, whose length
// must not change.
func (m *Message) WithPropertiesInRFH2() *Message {
	if len(m.Properties) == 0 || m.isSegment() {
		return m
	}
	moved := *m
	moved.Properties = nil
	moved.behindEnvelopes(maxEnvelopes, func(inner *Message) { inner.addToRFH2(m.Properties) })
	return &moved
}

// WithoutProperties returns the message with no Properties, and no RFH2 in front of its payload.
func (m *Message) WithoutProperties() *Message {
	bare := *m
	bare.Properties = nil
	if !m.isSegment() && unpadded(m.unwrapped().Format) == FormatRFH2 {
		bare.behindEnvelopes(maxEnvelopes, func(inner *Message) { inner.setBody(inner.Payload()) })
	}
	return &bare
}

func (m *Message) setBody(p Payload) {
	m.Body, m.Format, m.CCSID, m.Encoding = p.Data, p.Format, p.CCSID, p.Encoding
}

// folder is one of an RFH2's, and what it holds.
type folder struct {
	name, text string
	properties []Property
}

// folders returns those of all the body's RFH2 headers, and what follows them.
// Headers that cannot be read count as payload.
func (m *Message) folders() (folders []folder, rest Payload) {
	var parser folderParser
	var earlier int
	parser.afterFolder = func(name, text string) {
		folders = append(folders, folder{name, text, slices.Clip(parser.properties[earlier:])})
		earlier = len(parser.properties)
	}
	rest, err := m.walkRFH2(parser.parseFolders)
	if err != nil {
		return nil, m.wholeBody()
	}
	return folders, rest
}

func (m *Message) addToRFH2(properties []Property) {
	folders, rest := m.folders()
	if _, given := findProperty(properties, bodyTypeProperty); !given && len(folders) == 0 {
		bodyType := "jms_bytes"
		if rest.Format == FormatString {
			bodyType = "jms_text"
		}
		properties = append(slices.Clip(properties), Property{bodyTypeProperty, bodyType})
	}

	added := map[int][]Property{}
	for _, p := range properties {
		at := folderFor(folders, p.Name)
		if at < 0 {
			at, folders = len(folders), append(folders, folder{name: folderName(p.Name)})
		}
		if !repeats(folders[at].properties, p) {
			added[at] = append(added[at], p)
		}
	}
	for at, properties := range added {
		folders[at].add(properties)
	}
	rank := func(f folder) int {
		if i := slices.Index(leadingFolders, f.name); i >= 0 {
			return i
		}
		return len(leadingFolders)
	}
	slices.SortStableFunc(folders, func(a, b folder) int { return rank(a) - rank(b) })

	texts := make([]string, len(folders))
	for i, f := range folders {
		texts[i] = f.text
	}
	m.Body, m.Format, m.CCSID = prependRFH2(newStructureWriter(CCSIDUTF8, m.Encoding), texts, rest), FormatRFH2, CCSIDUTF8
}

func folderName(property string) string {
	if prefix, _, dotted := strings.Cut(property, "."); dotted && slices.Contains(systemFolders, prefix) {
		return prefix
	}
	return userFolder
}

// folderFor finds the folder that has a property, or else the one that should. It returns -1 for none.
func folderFor(folders []folder, property string) int {
	if at := slices.IndexFunc(folders, func(f folder) bool { return f.has(property) }); at >= 0 {
		return at
	}
	name := folderName(property)
	return slices.IndexFunc(folders, func(f folder) bool { return f.name == name })
}

func (f *folder) has(name string) bool { return hasProperty(f.properties, name) }

// add keeps the folder's text as its sender wrote it, unless a property is replaced.
func (f *folder) add(properties []Property) {
	endTag := "</" + f.name + ">"
	start, closed := strings.CutSuffix(f.text, endTag)
	if !closed || slices.ContainsFunc(properties, func(p Property) bool { return f.has(p.Name) }) {
		start, properties = "<"+f.name+">", overlay(f.properties, properties)
	}
	text := []byte(start)
	for _, p := range properties {
		if f.name != userFolder {
			p.Name = strings.TrimPrefix(p.Name, f.name+".")
		}
		text = appendElement(text, p)
	}
	f.text = string(text) + endTag
}

var dataTypeAttributes = map[valueType]string{
	typeNull: " xsi:nil='true'", typeBoolean: " dt='boolean'", typeBytes: " dt='bin.hex'",
	typeInt8: " dt='i1'", typeInt16: " dt='i2'", typeInt32: " dt='i4'", typeInt64: " dt='i8'",
	typeFloat32: " dt='r4'", typeFloat64: " dt='r8'",
}

// A NUL would end the folder.
var valueEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\x00", "&#x0;")

func appendElement(dst []byte, p Property) []byte {
	var value string
	switch v := p.Value.(type) {
	case bool:
		if value = "0"; v {
			value = "1"
		}
	case []byte:
		value = strings.ToUpper(hex.EncodeToString(v))
	default:
		value = valueEscaper.Replace(p.Text())
	}
	kind, _ := describe(p.Value)
	for _, part := range [...]string{"<", p.Name, dataTypeAttributes[kind], ">", value, "</", p.Name, ">"} {
		dst = append(dst, part...)
	}
	return dst
}

// prependRFH2 returns a header with these folders, in UTF-8, and then the data.
func prependRFH2(w structureWriter, folders []string, rest Payload) []byte {
	padded := func(text string) int { return (len(text) + 3) &^ 3 }
	length, flags, foldersCCSID := int32(rfh2FixedBytes), int32(0), int32(CCSIDUTF8)
	for _, text := range folders {
		length += int32(lengthPrefixBytes + padded(text))
	}
	w.data = make([]byte, 0, int(length)+len(rest.Data))
	w.start(rfh2ASCII, rfh2Version)
	w.number(&length)
	layFormat(&w, &rest.Encoding, &rest.CCSID, &rest.Format)
	w.number(&flags)
	w.number(&foldersCCSID)
	w.ebcdic = nil
	for _, text := range folders {
		width := int32(padded(text))
		w.number(&width)
		w.text(&text, int(width))
	}
	return append(w.data, rest.Data...)
}
