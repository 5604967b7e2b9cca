package mqcore_test

import (
	"testing"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// fill commits each put on its own, which is the most work for a restart.
func (f *fixture) fill(b *testing.B, n int, body []byte) {
	inParallel(b, n, func() func() error { return f.putter(body) })
}

func BenchmarkRestart(b *testing.B) {
	const messages = 100_000
	f := benchFixture(b)
	f.fill(b, messages, randomBody()[:256])
	for b.Loop() {
		f.restart()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*messages), "ns/message")
}

func BenchmarkReadBatch(b *testing.B) {
	const messages = 3000
	f := benchFixture(b)
	f.fill(b, messages, randomBody())
	claim, err := f.m.Claim("sink", "COPY")
	f.must(err)
	_, err = claim.Take(b.Context(), mqcore.MaxTake, message.MaxLength)
	f.must(err)
	b.ReportAllocs()
	for b.Loop() {
		_, err := claim.Held()
		f.must(err)
	}
}
