package dmpmqmsg

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"mqbridge/mqcore/message"
)

const bytesPerLine = 25

// Writer writes one file.
type Writer struct {
	out         *bufio.Writer
	qmgr, queue string
	created     time.Time
}

// NewWriter starts a file. The version is the program's.
func NewWriter(out io.Writer, version string, created time.Time) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), created: created}
	fmt.Fprintf(w.out, "* DMPMQMSG Version:%s Created:%s\n", version, created.Format(time.ANSIC))
	return w
}

// Write appends a message.
func (w *Writer) Write(r *message.Record) error {
	if r.QMgr != w.qmgr || r.SourceQueue != w.queue {
		w.qmgr, w.queue = r.QMgr, r.SourceQueue
		w.note(noteQMgr+" ", r.QMgr)
		w.note(noteQueue, r.SourceQueue)
	}
	_ = w.out.WriteByte('\n') // A bufio.Writer repeats its first error.

	m := r.Message
	if r.Original != nil {
		asOriginal(&m, r.Original, w.created)
	}
	if r.ID != "" {
		note, err := json.Marshal(noteOf(r, &m))
		if err != nil {
			return err
		}
		w.note(noteRecord, string(note))
	}
	var header []byte
	if len(m.Properties) > 0 {
		header = propertyHeader(&m)
	}
	for _, p := range m.Properties {
		w.note(noteProperty, p.Name)
	}
	w.descriptor(appendMQMD(nil, &m.Descriptor))
	w.hexLines(header)
	w.hexLines(m.Body)
	if len(header)+len(m.Body) == 0 {
		_, _ = w.out.WriteString("X \n")
	}
	_, err := w.out.Write(nil)
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) note(key, value string) {
	fmt.Fprintf(w.out, "* %s = %s\n", key, withoutControls([]byte(value)))
}

func (w *Writer) descriptor(mqmd []byte) {
	for _, a := range attributes {
		if field := a.in(mqmd); a.kind == textKind && !bytes.Equal(field, withoutControls(field)) {
			w.note(noteExact, fmt.Sprintf("%s %X", a.code, field))
		}
	}
	for _, a := range attributes {
		switch field := a.in(mqmd); a.kind {
		case numberKind:
			fmt.Fprintf(w.out, "A %s %d\n", a.code, int32(order.Uint32(field)))
		case textKind:
			fmt.Fprintf(w.out, "A %s %s\n", a.code, withoutControls(field))
		case hexKind:
			fmt.Fprintf(w.out, "A %s %X\n", a.code, field)
		}
	}
}

func (w *Writer) hexLines(data []byte) {
	const digits = "0123456789ABCDEF"
	for chunk := range slices.Chunk(data, bytesPerLine) {
		line := append(w.out.AvailableBuffer(), "X "...)
		for _, b := range chunk {
			line = append(line, digits[b>>4], digits[b&0xF])
		}
		_, _ = w.out.Write(append(line, '\n'))
	}
}

// withoutControls keeps a sender's text from ending its line, and starting one of its own.
func withoutControls(field []byte) []byte {
	clean := slices.Clone(field)
	for i, b := range clean {
		if b < ' ' {
			clean[i] = ' '
		}
	}
	return clean
}
