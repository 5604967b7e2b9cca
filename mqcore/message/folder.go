package message

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// folderParser turns the text of RFH2 folders into properties:
//
//	<usr><region>EU</region><total dt='i4'>7</total><note xsi:nil='true'/></usr>
//
// An element with no others inside it is a property. The text only resembles
// XML: values may hold control characters and must keep their line ends, both of
// which an XML parser forbids.
type folderParser struct {
	properties []Property
	seen       map[string]bool
	// nameBytes counts the dotted names built so far, which nesting can make far
	// longer than the text that they come from.
	nameBytes int
	// afterFolder, if set, is given the text of each outermost element once it is read.
	afterFolder func(name, text string)

	text   string // the current folder
	unread string // its tail
}

// startTag is what matters of "<name attributes>".
type startTag struct {
	name     string
	dataType string
	isNil    bool
	isClosed bool
}

const blanks = " \t\r\n"

// dataTypes maps dt attributes to types. Any other, such as dateTime, is a string.
var dataTypes = map[string]valueType{
	"boolean": typeBoolean, "bin.hex": typeBytes, "r4": typeFloat32, "r8": typeFloat64,
	"i1": typeInt8, "i2": typeInt16, "i4": typeInt32, "i8": typeInt64, "int": typeInt64,
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

func (f *folderParser) parseFolder(text string) error {
	f.text, f.unread = text, text
	for {
		f.skipBlanks()
		switch {
		case f.unread == "" || f.unread[0] == 0: // A NUL ends a folder early.
			return nil
		case f.take("\uFEFF"): // IBM's Java classes pad UTF-16 with byte order marks.
		case f.skipRemark():
		case f.take("<"):
			start := text[len(text)-len(f.unread)-len("<"):]
			if err := f.parseElement("", 1); err != nil {
				return err
			}
			if f.afterFolder != nil {
				f.afterFolder((&folderParser{unread: start[len("<"):]}).takeName(), start[:len(start)-len(f.unread)])
			}
		default:
			return f.malformed("there is text outside its elements")
		}
	}
}

// parseElement reads from just after an element's "<" to its end. The folder
// itself is at depth 1. prefix is the dotted name of its parent.
func (f *folderParser) parseElement(prefix string, depth int) error {
	if depth > maxRFH2Depth {
		return f.malformed("its elements nest more than %d deep", maxRFH2Depth)
	}
	tag, err := f.parseStartTag()
	if err != nil {
		return err
	}
	name := tag.name
	if prefix != "" {
		name = prefix + "." + name
	}
	if f.nameBytes += len(name); len(name) > MaxPropertyNameBytes || f.nameBytes > maxRFH2Bytes {
		return Errorf(ReasonPropertyNameLengthErr, "the RFH2's property names are too long; the limit is %d bytes for one and %d for all",
			MaxPropertyNameBytes, maxRFH2Bytes)
	}
	if depth == 1 && name == userFolder {
		name = ""
	}

	var value string
	var isGroup bool
	if !tag.isClosed {
		if value, isGroup, err = f.parseContent(tag.name, name, depth); err != nil {
			return err
		}
	}
	if isGroup || depth == 1 {
		return nil
	}
	return f.add(name, tag, value)
}

// parseContent reads up to and including the end tag of the element called tagName.
func (f *folderParser) parseContent(tagName, prefix string, depth int) (value string, isGroup bool, err error) {
	var text strings.Builder
	for {
		end := strings.IndexAny(f.unread, "<&")
		if end < 0 {
			return "", false, f.malformed("element %.80q is not closed", tagName)
		}
		run := f.unread[:end]
		f.unread = f.unread[end:]
		if f.take("</") {
			if closes := f.takeName(); closes != tagName || !f.takeAfterBlanks(">") {
				return "", false, f.malformed("element %.80q is not closed", tagName)
			}
			if text.Len() == 0 {
				return run, isGroup, nil
			}
			return text.String() + run, isGroup, nil
		}
		text.WriteString(run)
		switch {
		case f.take("&"):
			text.WriteRune(f.takeEscape())
		case f.take("<![CDATA["):
			var literal string
			literal, f.unread, _ = strings.Cut(f.unread, "]]>")
			text.WriteString(literal)
		case f.skipRemark():
		case f.take("<"):
			isGroup = true
			if err := f.parseElement(prefix, depth+1); err != nil {
				return "", false, err
			}
		}
	}
}

func (f *folderParser) parseStartTag() (startTag, error) {
	tag := startTag{name: f.takeName()}
	if tag.name == "" {
		return tag, f.malformed("an element has no name; write < in a value as &lt;")
	}
	for !f.takeAfterBlanks(">") {
		if tag.isClosed = f.take("/>"); tag.isClosed {
			break
		}
		name := f.takeName()
		value, ok := f.takeAttributeValue()
		switch {
		case name == "" || !ok:
			return tag, f.malformed("an attribute is not written as name='value'")
		case name == "dt":
			tag.dataType = value
		case name == "xsi:nil":
			tag.isNil = value == "true" || value == "1"
		}
	}
	return tag, nil
}

// add keeps the first property of each name.
func (f *folderParser) add(name string, tag startTag, text string) error {
	value, ok := folderValue(tag, text)
	if !ok {
		return f.malformed("the value of %.80q does not fit its dt, %q", name, tag.dataType)
	}
	if f.seen[name] {
		return nil
	}
	if len(f.properties) == maxRFH2Properties {
		return Errorf(ReasonPropertiesTooBig, "the RFH2 headers have more than %d properties; move some into the body", maxRFH2Properties)
	}
	if f.seen == nil {
		f.seen, f.properties = map[string]bool{}, make([]Property, 0, 8)
	}
	f.seen[name] = true
	f.properties = append(f.properties, Property{Name: name, Value: value})
	return nil
}

func folderValue(tag startTag, text string) (any, bool) {
	kind, isTyped := dataTypes[strings.ToLower(tag.dataType)]
	switch {
	case tag.isNil:
		return nil, true
	case !isTyped:
		return text, true
	case kind == typeBytes:
		value, err := hex.DecodeString(strings.Trim(text, blanks))
		return value, err == nil
	}
	return kind.parse(strings.Trim(text, blanks))
}

// takeEscape reads what follows an "&". One that starts no escape stands for itself.
func (f *folderParser) takeEscape() rune {
	const longest = len("#x0010FFFF;")
	name, _, found := strings.Cut(f.unread[:min(longest, len(f.unread))], ";")
	r, known := entities[name]
	if digits, isNumber := strings.CutPrefix(name, "#"); isNumber {
		base := 10
		if hexDigits, isHex := strings.CutPrefix(digits, "x"); isHex {
			digits, base = hexDigits, 16
		}
		code, err := strconv.ParseUint(digits, base, 31)
		r = rune(code)
		known = err == nil && utf8.ValidRune(r)
	}
	if !found || !known {
		return '&'
	}
	f.unread = f.unread[len(name)+len(";"):]
	return r
}

// takeName reads a name, which is valid UTF-8 with no blank, control character or markup in it.
func (f *folderParser) takeName() string {
	end := strings.IndexFunc(f.unread, func(r rune) bool {
		switch r {
		case ' ', '<', '>', '/', '=', '&', '"', '\'', utf8.RuneError:
			return true
		}
		return unicode.IsControl(r)
	})
	if end < 0 {
		end = len(f.unread)
	}
	name := f.unread[:end]
	f.unread = f.unread[end:]
	return name
}

func (f *folderParser) takeAttributeValue() (value string, ok bool) {
	if !f.takeAfterBlanks("=") {
		return "", false
	}
	for _, quote := range [...]string{`'`, `"`} {
		if f.takeAfterBlanks(quote) {
			value, f.unread, ok = strings.Cut(f.unread, quote)
			return value, ok
		}
	}
	return "", false
}

// skipRemark passes over a comment or a processing instruction, if one comes next.
func (f *folderParser) skipRemark() bool {
	switch {
	case f.take("<!--"):
		_, f.unread, _ = strings.Cut(f.unread, "-->")
	case f.take("<?"):
		_, f.unread, _ = strings.Cut(f.unread, "?>")
	default:
		return false
	}
	return true
}

func (f *folderParser) take(prefix string) (found bool) {
	f.unread, found = strings.CutPrefix(f.unread, prefix)
	return found
}

func (f *folderParser) takeAfterBlanks(prefix string) bool {
	f.skipBlanks()
	return f.take(prefix)
}

func (f *folderParser) skipBlanks() { f.unread = strings.TrimLeft(f.unread, blanks) }

func (f *folderParser) malformed(format string, args ...any) error {
	return Errorf(ReasonRFHFormatError, "an RFH2 folder is malformed at byte %d: %s",
		len(f.text)-len(f.unread), fmt.Sprintf(format, args...))
}
