package dmpmqmsg

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mqbridge/mqcore/message"
)

const (
	// maxBodyBytes leaves room for the RFH2 that carries a message's properties.
	maxBodyBytes = message.MaxLength + 1<<20
	maxLineBytes = 2*maxBodyBytes + 1<<10
	// maxHeaderBytes has a file of another kind refused without reading much of it.
	maxHeaderBytes = 64 << 10
	blanks         = " \t\r\n"
)

// Read yields the messages of a file, with the QMgr, SourceQueue and ID that
// its comments give, if any. Each is valid for a put. It ends at the first error.
func Read(in io.Reader) iter.Seq2[*message.Record, error] {
	return func(yield func(*message.Record, error) bool) {
		r := reader{in: bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 64<<10)}
		if err := r.read(func(record *message.Record) bool { return yield(record, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

type reader struct {
	in     *bufio.Reader
	line   []byte
	number int
	// crlf is how the first line ends. In a file of LFs, a T line's CR is data.
	crlf        bool
	qmgr, queue string
	// notes are for the next message to begin.
	notes   notes
	current *draft
}

type notes struct {
	properties []string
	exact      map[string][]byte
	record     *recordNote
}

// draft is a message whose lines are being read.
type draft struct {
	message.Record
	notes
	firstLine int
	mqmd      []byte
	given     map[int]bool // by offset
	hasBody   bool
}

func (r *reader) read(emit func(*message.Record) bool) error {
	if err := r.readHeader(); err != nil {
		return err
	}
	for {
		line, err := r.nextLine(maxLineBytes)
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err
		}
		if d := r.current; d != nil && (atEnd || d.hasBody && (letter(line) == 'A' || letter(line) == 'N')) {
			if err := d.finish(); err != nil {
				return fmt.Errorf("the message at line %d: %w", d.firstLine, err)
			}
			if r.current = nil; !emit(&d.Record) {
				return nil
			}
		}
		if atEnd {
			return nil
		}
		if err := r.parse(line); err != nil {
			return fmt.Errorf("line %d: %w", r.number, err)
		}
	}
}

func (r *reader) readHeader() error {
	line, err := r.nextLine(maxHeaderBytes)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, errLongLine) {
		return err
	}
	if bytes.HasPrefix(r.line, []byte("* ")) && bytes.ContainsRune(bytes.TrimRight(r.line, blanks), '\r') {
		return errors.New("its lines end in CR alone; save it with LF or CRLF")
	}
	if !firstLine.Match(line) {
		return errors.New(`it does not start with "* DMPMQMSG", "* QLOAD" or a descriptor; name a file that dmpmqmsg -f wrote`)
	}
	r.crlf = bytes.HasSuffix(line, []byte("\r"))
	if err := r.parse(line); err != nil {
		return fmt.Errorf("line %d: %w", r.number, err)
	}
	return nil
}

// firstLine matches the header, or what comes first where -dH has left that out.
var firstLine = regexp.MustCompile(`(?i)^(\* (DMPMQMSG|QLOAD|Index |Qmgr |Queue )|A (VER|RPT) |N\s*$)`)

var errLongLine = errors.New("it is longer than any message needs")

// nextLine returns the next line that is not blank, without its LF.
func (r *reader) nextLine(limit int) ([]byte, error) {
	for r.line = r.line[:0]; ; {
		part, err := r.in.ReadSlice('\n')
		if r.line = append(r.line, part...); len(r.line) > limit {
			return nil, fmt.Errorf("line %d: %w", r.number+1, errLongLine)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil && (!errors.Is(err, io.EOF) || len(r.line) == 0) {
			return nil, err
		}
		if r.number++; len(bytes.TrimLeft(r.line, blanks)) > 0 {
			return bytes.TrimSuffix(r.line, []byte("\n")), nil
		}
		r.line = r.line[:0]
	}
}

func letter(line []byte) byte {
	if 'a' <= line[0] && line[0] <= 'z' {
		return line[0] - 'a' + 'A'
	}
	return line[0]
}

func (r *reader) parse(line []byte) error {
	kind := letter(line)
	if kind != 'T' || r.crlf {
		line = bytes.TrimSuffix(line, []byte("\r"))
	}
	if kind == '*' {
		return r.comment(string(line[1:]))
	}
	value, separated := bytes.CutPrefix(line[1:], []byte(" "))
	switch {
	case !strings.ContainsRune("ANXST", rune(kind)) || !separated && len(value) > 0:
		return errors.New("it does not start with *, or with A, N, X, S or T and a blank")
	case kind == 'N' && r.current != nil:
		return errNoBody
	case kind == 'N':
		r.begin()
		return nil
	case kind == 'A':
		if r.current == nil {
			r.begin()
		}
		return r.current.setAttribute(string(value))
	case r.current == nil:
		return errors.New("a body comes before any descriptor; put A lines or an N line first")
	}
	return r.current.addBody(kind, value)
}

var errNoBody = errors.New(`a descriptor has no body line, as in a file that was cut short; an empty body needs the line "X "`)

func (r *reader) comment(text string) (err error) {
	key, value, _ := strings.Cut(text, "=")
	key, value = strings.Trim(key, blanks), strings.Trim(value, blanks)
	switch {
	case strings.EqualFold(key, noteQMgr):
		r.qmgr = value
	case strings.EqualFold(key, noteQueue):
		r.queue = value
	case key == noteProperty:
		if len(r.notes.properties) == message.MaxProperties {
			return fmt.Errorf("a message may have %d properties", message.MaxProperties)
		}
		r.notes.properties = append(r.notes.properties, value)
	case key == noteExact:
		code, digits, _ := strings.Cut(value, " ")
		if field, err := hex.DecodeString(digits); err == nil && byCode[code].kind == textKind {
			if r.notes.exact == nil {
				r.notes.exact = map[string][]byte{}
			}
			r.notes.exact[code] = field
		}
	case key == noteRecord && strings.HasPrefix(value, "{"):
		r.notes.record, err = parseRecordNote(value)
	}
	return err
}

func (r *reader) begin() {
	r.current = &draft{
		Record: message.Record{QMgr: r.qmgr, SourceQueue: r.queue}, notes: r.notes,
		firstLine: r.number, mqmd: appendMQMD(nil, &message.New(nil).Descriptor), given: map[int]bool{},
	}
	r.notes = notes{}
}

func (d *draft) setAttribute(line string) error {
	code, value, _ := strings.Cut(line, " ")
	a, known := byCode[strings.ToUpper(code)]
	switch {
	case !known:
		return fmt.Errorf("%.10q is not the code of a descriptor field", code)
	case d.given[a.offset]:
		return fmt.Errorf("%s comes twice: %w", a.code, errNoBody)
	}
	d.given[a.offset] = true
	if value = strings.TrimRight(value, blanks); value == "" {
		return nil
	}
	field := a.in(d.mqmd)
	switch a.kind {
	case numberKind:
		n, err := strconv.ParseInt(strings.TrimLeft(value, blanks), 10, 32)
		if err != nil || a.code == "VER" && n != 1 && n != 2 {
			return fmt.Errorf("%s is %.40q; use a decimal number that the field can hold", a.code, value)
		}
		order.PutUint32(field, uint32(n))
	case textKind:
		if len(value) > a.width {
			return fmt.Errorf("%s has %d bytes; shorten it to %d", a.code, len(value), a.width)
		}
		copy(field, value) // over blanks
	case hexKind:
		data, err := hex.DecodeString(strings.TrimLeft(value, blanks))
		if err != nil || len(data) > a.width {
			return fmt.Errorf("%s is not pairs of hex digits, %d at most", a.code, a.width)
		}
		copy(field, data)
	}
	return nil
}

func (d *draft) addBody(kind byte, value []byte) (err error) {
	d.hasBody = true
	switch kind {
	case 'X':
		digits, _, _ := bytes.Cut(value, []byte("<"))
		if d.Body, err = hex.AppendDecode(d.Body, bytes.Trim(digits, blanks)); err != nil {
			return errors.New("an X line must have pairs of hex digits, and then nothing or <text>")
		}
	case 'S':
		d.Body, err = appendQuoted(d.Body, bytes.Trim(value, blanks))
	case 'T':
		d.Body = append(append(d.Body, value...), '\n')
	}
	if len(d.Body) > maxBodyBytes {
		return fmt.Errorf("the message is over the limit of %d bytes", message.MaxLength)
	}
	return err
}

func appendQuoted(dst, quoted []byte) ([]byte, error) {
	if len(quoted) == 0 { // as -dA and -dp write for a body that is empty or starts with other bytes than text
		return dst, nil
	}
	rest, opened := bytes.CutPrefix(quoted, []byte(`"`))
	for opened {
		i := bytes.IndexAny(rest, `"~`)
		if i < 0 {
			break
		}
		if dst, rest = append(dst, rest[:i]...), rest[i:]; string(rest) == `"` {
			return dst, nil
		}
		if !bytes.HasPrefix(rest, []byte(`~"`)) && !bytes.HasPrefix(rest, []byte("~~")) {
			break
		}
		dst, rest = append(dst, rest[1]), rest[2:]
	}
	return nil, errors.New(`an S line must have one text in double quotes, with " written as ~" and ~ as ~~`)
}

func (d *draft) finish() (err error) {
	if !d.hasBody {
		return errNoBody
	}
	for code, exact := range d.exact {
		// A field that has been edited since it was written no longer has those bytes.
		if field := byCode[code].in(d.mqmd); bytes.Equal(field, withoutControls(exact)) {
			copy(field, exact)
		}
	}
	// All the fields that were given count, whatever VER says.
	order.PutUint32(byCode["VER"].in(d.mqmd), 2)
	if d.Descriptor, _, err = message.ParseMQMD(d.mqmd, message.EncodingBigEndian, message.CCSIDUTF8); err != nil {
		return err
	}
	date, clock := byCode["PTD"].in(d.mqmd), byCode["PTT"].in(d.mqmd)
	if d.PutTime.IsZero() && strings.Trim(string(date), " 0\x00") != "" {
		return fmt.Errorf("PTD %q and PTT %q are not a time; use YYYYMMDD and HHMMSShh", date, clock)
	}
	if len(d.properties) > 0 {
		if err := liftProperties(&d.Message, d.properties); err != nil {
			return err
		}
	}
	if len(d.Body) == 0 {
		d.Body = nil
	}
	if d.record != nil {
		d.record.applyTo(&d.Record)
	}
	return d.Validate()
}
