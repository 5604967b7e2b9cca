package kafka

import (
	"testing"
	"time"

	"mqbridge/mqcore/message"
	"mqbridge/testenv"
)

func BenchmarkEncode(b *testing.B) {
	l, err := Settings{}.layout()
	testenv.Require(b, err)
	m := &message.Record{ID: "0123456789abcdef-1", Message: *message.New(make([]byte, 1<<10))}
	m.PutTime = time.Now().Truncate(10 * time.Millisecond)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := l.Encode(m); err != nil {
			b.Fatal(err)
		}
	}
}
