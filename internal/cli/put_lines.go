package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/semaphore"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

// What is read while one batch is being put becomes the next, up to these bounds.
const (
	putBatchMessages = 1000
	putBatchBytes    = 4 << 20
)

// inputLine is a line of input as a message, as nothing if it is blank, or as the error that ends the input.
type inputLine struct {
	number int
	record *message.Record
	err    error
	// weight is the line's share of the bytes that may be read ahead.
	weight int64
}

// putLines puts a message for each line up to the first that fails.
func (p *putter) putLines(ctx context.Context, in io.Reader, parse func([]byte) (*message.Record, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lines, ahead := make(chan inputLine, putBatchMessages), semaphore.NewWeighted(putBatchBytes)
	// A read of standard input cannot be interrupted, so this is not waited for.
	go readInputLines(ctx, in, parse, lines, ahead)

	for {
		batch, more := nextInputLines(ctx, lines)
		if ctx.Err() != nil {
			return errInterrupted
		}
		var messages []inputLine
		var failed error
		for _, line := range batch {
			ahead.Release(line.weight)
			switch {
			case line.err != nil:
				failed = fmt.Errorf("line %d and those after it were not put: %w", line.number, line.err)
			case line.record == nil:
				p.blanks++
			default:
				messages = append(messages, line)
			}
		}
		// An interrupt does not cut a batch short, as its outcome would then be unknown.
		if err := p.putBatch(context.WithoutCancel(ctx), messages); err != nil {
			return err
		}
		if failed != nil || !more {
			return failed
		}
	}
}

// nextInputLines waits for one line, and adds those that are ready.
func nextInputLines(ctx context.Context, lines <-chan inputLine) (batch []inputLine, more bool) {
	select {
	case <-ctx.Done():
		return nil, false
	case line, ok := <-lines:
		if !ok {
			return nil, false
		}
		batch = append(batch, line)
	}
	for range min(len(lines), putBatchMessages-1) {
		batch = append(batch, <-lines)
	}
	return batch, true
}

// putBatch puts as many of the lines as the queue takes. A batch is all or
// nothing, so one that fails is sent again up to the line at fault.
func (p *putter) putBatch(ctx context.Context, lines []inputLine) error {
	for size := len(lines); len(lines) > 0; {
		part := lines[:min(size, len(lines))]
		records := make([]*message.Record, len(part))
		for i, line := range part {
			records[i] = line.record
		}
		err := p.send(ctx, records...)
		refusal, _ := errors.AsType[*apiclient.Error](err)
		switch {
		case err == nil:
			p.put, lines = p.put+len(part), lines[len(part):]
		case apiclient.IsUnknown(err):
			return fmt.Errorf("lines %d to %d were all put or none was; browse the queue before you put them again: %w",
				part[0].number, part[len(part)-1].number, err)
		case refusal != nil && refusal.Record > 1 && refusal.Record <= len(part):
			size = refusal.Record - 1
		default:
			return fmt.Errorf("line %d and those after it were not put: %w", part[0].number, err)
		}
	}
	return nil
}

func readInputLines(ctx context.Context, in io.Reader, parse func([]byte) (*message.Record, error),
	lines chan<- inputLine, ahead *semaphore.Weighted,
) {
	defer close(lines)
	send := func(line inputLine) bool {
		if ahead.Acquire(ctx, line.weight) != nil {
			return false
		}
		select {
		case lines <- line:
			return line.err == nil
		case <-ctx.Done():
			return false
		}
	}
	source := &watchedReader{Reader: withoutBOM(in)}
	scanner := bufio.NewScanner(source)
	scanner.Buffer(make([]byte, 64<<10), apiclient.MaxRecordsBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		// What precedes a failed read is part of a line, and must not become a message.
		return bufio.ScanLines(data, atEOF && errors.Is(source.err, io.EOF))
	})
	number := 1
	for ; scanner.Scan(); number++ {
		line := inputLine{number: number, weight: int64(min(len(scanner.Bytes()), putBatchBytes))}
		if len(bytes.TrimSpace(scanner.Bytes())) > 0 {
			line.record, line.err = parse(scanner.Bytes())
		}
		if !send(line) {
			return
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		send(inputLine{number: number, err: fmt.Errorf("it is over the limit of %d bytes; split it", apiclient.MaxRecordsBytes)})
	} else if err != nil {
		send(inputLine{number: number, err: err})
	}
}

// watchedReader remembers how its last read ended.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (n int, _ error) {
	n, r.err = r.Reader.Read(p)
	return n, r.err
}

// withoutBOM decodes by the byte order mark, if there is one. BOMOverride waits
// for three bytes, so it is kept from a first line that may be shorter.
func withoutBOM(in io.Reader) io.Reader {
	buffered := bufio.NewReader(in)
	first, err := buffered.Peek(1)
	switch {
	case errors.Is(err, io.EOF):
		return bytes.NewReader(nil) // A terminal would wait for a second end of input.
	case err == nil && first[0] >= 0xEF:
		return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	return buffered
}
