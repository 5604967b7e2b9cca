package logs

import (
	"bytes"
	"sync"

	"mqbridge/internal/storage/journal"
)

// Outside lets a queue manager in a synctest bubble use a site that needs the
// network, and so the real clock. Each call is made outside the bubble, whose clock
// stands still until it returns. Outside and the site's Close are called outside.
func Outside(site Site) Site {
	if _, simulated := site.(*local); simulated {
		return site
	}
	o := &outside{site: site, calls: make(chan func())}
	o.running.Go(func() {
		for call := range o.calls {
			o.running.Go(call)
		}
	})
	return o
}

type outside struct {
	site    Site
	calls   chan func()
	running sync.WaitGroup
}

// do waits on a mutex, because a bubble never counts that as being idle.
func (o *outside) do(call func()) {
	var pending sync.Mutex
	pending.Lock()
	o.calls <- func() {
		defer pending.Unlock()
		call()
	}
	pending.Lock()
}

func (o *outside) try(call func() error) (err error) {
	o.do(func() { err = call() })
	return err
}

func (o *outside) Open() (journal.Log, error) {
	var log journal.Log
	if err := o.try(func() (err error) { log, err = o.site.Open(); return err }); err != nil {
		return nil, err
	}
	return &outsideLog{outside: o, log: log.(journal.Replicated)}, nil
}

func (o *outside) HaltAt(n int) { o.do(func() { o.site.HaltAt(n) }) }

func (o *outside) Halted() (halted bool) {
	o.do(func() { halted = o.site.Halted() })
	return halted
}

func (o *outside) PowerCut(luck uint64) error {
	return o.try(func() error { return o.site.PowerCut(luck) })
}

func (o *outside) Close() {
	close(o.calls)
	o.running.Wait()
	o.site.Close()
}

// outsideLog is a journal.Replicated.
type outsideLog struct {
	outside *outside
	log     journal.Replicated
}

// Replay applies the records in the bubble, whose channels nothing else may touch.
func (l *outsideLog) Replay(apply func(journal.Position, []byte) error) error {
	var positions []journal.Position
	var records [][]byte
	err := l.outside.try(func() error {
		return l.log.Replay(func(at journal.Position, record []byte) error {
			positions, records = append(positions, at), append(records, bytes.Clone(record))
			return nil
		})
	})
	for i := 0; err == nil && i < len(records); i++ {
		err = apply(positions[i], records[i])
	}
	return err
}

func (l *outsideLog) Admit(class journal.Class, size int) error {
	return l.outside.try(func() error { return l.log.Admit(class, size) })
}

func (l *outsideLog) Append(class journal.Class, parts ...[]byte) (at journal.Position, err error) {
	l.outside.do(func() { at, err = l.log.Append(class, parts...) })
	return at, err
}

func (l *outsideLog) Sync(through journal.Position) error {
	return l.outside.try(func() error { return l.log.Sync(through) })
}

func (l *outsideLog) Read(at journal.Position, size int) (record []byte, err error) {
	l.outside.do(func() { record, err = l.log.Read(at, size) })
	return record, err
}

func (l *outsideLog) ReadMany(extents []journal.Extent) (records [][]byte, err error) {
	l.outside.do(func() { records, err = l.log.ReadMany(extents) })
	return records, err
}

func (l *outsideLog) Release(through journal.Segment) error {
	return l.outside.try(func() error { return l.log.Release(through) })
}

func (l *outsideLog) Usage() (usage journal.Usage) {
	l.outside.do(func() { usage = l.log.Usage() })
	return usage
}

func (l *outsideLog) Confirm() error { return l.outside.try(l.log.Confirm) }
func (l *outsideLog) Close() error   { return l.outside.try(l.log.Close) }

// Lost never fires: a wait on the log's own channel would stop the bubble's clock
// for good. The manager learns that it was deposed at its next call.
func (l *outsideLog) Lost() <-chan struct{} { return nil }
