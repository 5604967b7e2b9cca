package s3

import (
	"context"
	"crypto/md5" //nolint:gosec // S3 checks an upload against its Content-MD5
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	minReadAhead = 32 << 10
	maxReadAhead = 4 << 20
	fetchTimeout = 2 * time.Minute
)

// Object reads one object in ranges, further ahead the longer it goes on. It
// holds no request open between reads, so its reader may pause for any time.
// It is not safe for concurrent use.
type Object struct {
	fetch func(into []byte, offset int64) error
	size  int64

	window []byte
	start  int64 // of window in the object
}

// Read opens an object, which can be read until ctx ends.
func (b *Bucket) Read(ctx context.Context, name string) (*Object, error) {
	info, err := b.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	return b.object(ctx, name, info.Size), nil
}

func (b *Bucket) object(ctx context.Context, name string, size int64) *Object {
	return &Object{size: size, fetch: func(into []byte, offset int64) error {
		return b.explain("read", name, b.fetch(ctx, name, into, offset))
	}}
}

func (b *Bucket) fetch(ctx context.Context, name string, into []byte, offset int64) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(into))-1); err != nil {
		return err
	}
	body, _, _, err := b.client.GetObject(ctx, b.name, b.key(name), options)
	if err == nil {
		defer func() { _ = body.Close() }()
		_, err = io.ReadFull(body, into)
	}
	if errors.Is(err, io.EOF) {
		// A dropped connection must not pass for the end of the file.
		return fmt.Errorf("the server closed the connection: %w", io.ErrUnexpectedEOF)
	}
	return err
}

// ReadAt implements io.ReaderAt.
func (o *Object) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= o.size {
			return n, io.EOF
		}
		if at < o.start || at >= o.start+int64(len(o.window)) {
			size := int(min(int64(max(minReadAhead, 4*len(o.window), len(p)-n)), maxReadAhead, o.size-at))
			o.start, o.window = at, slices.Grow(o.window[:0], size)[:size]
			if err := o.fetch(o.window, at); err != nil {
				o.window = nil
				return n, err
			}
		}
		n += copy(p[n:], o.window[at-o.start:])
	}
	return n, nil
}

// Size returns the size that the object had when opened.
func (o *Object) Size() (int64, error) { return o.size, nil }

// Close implements io.Closer. There is nothing to release.
func (*Object) Close() error { return nil }

// digests returns the SHA-256, and the MD5 as Content-MD5 has it.
func digests(contents *io.SectionReader) (sha []byte, contentMD5 string, err error) {
	strong, weak := sha256.New(), md5.New() //nolint:gosec // as above
	_, err = io.Copy(io.MultiWriter(strong, weak), io.NewSectionReader(contents, 0, contents.Size()))
	return strong.Sum(nil), base64.StdEncoding.EncodeToString(weak.Sum(nil)), err
}
