package mqcore

import (
	"mqbridge/internal/pack"
	"mqbridge/mqcore/message"
	"mqbridge/streamq"
)

// route is how an entry reached its queue. Entries share one content, as it was
// put, and each one's route turns that into the message that a getter sees.
type route struct {
	// source is the queue that the original was put to, if not the entry's own.
	source string
	isCopy bool
}

// A route is stored as a tag and a text for each field that is set.
const (
	tagSource byte = iota + 1
	tagCopy
)

func (r route) encode() string {
	var data []byte
	if r.source != "" {
		data = pack.AppendBytes(append(data, tagSource), r.source)
	}
	if r.isCopy {
		data = pack.AppendBytes(append(data, tagCopy), "")
	}
	return string(data)
}

func decodeRoute(text string) (r route) {
	for fields := pack.NewReader([]byte(text)); fields.More(); {
		switch tag, value := fields.Byte(), fields.Text(); tag {
		case tagSource:
			r.source = value
		case tagCopy:
			r.isCopy = true
		}
	}
	return r
}

func (r route) apply(record *message.Record) {
	if r.source != "" {
		record.SourceQueue = r.source
	}
	if r.isCopy {
		record.Report = streamq.CopyReport(record.Report)
	}
}
