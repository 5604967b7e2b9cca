package archive

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"mqbridge/mqcore/message"
)

func BenchmarkCompressRandomBodies(b *testing.B) {
	random, records, now := rand.NewChaCha8([32]byte{}), make([]*message.Record, 1000), time.Now()
	for i := range records {
		r := &message.Record{ID: fmt.Sprint("0123456789abcdef-", i), Message: *message.New(make([]byte, 1<<10))}
		_, _ = random.Read(r.Body)
		_, _ = random.Read(r.MsgID[16:])
		r.PutTime, records[i] = now.Truncate(10*time.Millisecond), r
	}
	c := compressors.Get().(*compressor)
	defer c.release()
	for b.Loop() {
		if _, err := c.compress("token", records, now); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(c.out.Len())/float64(len(records)), "B/message")
}
