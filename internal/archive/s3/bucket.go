// Package s3 is the little of S3-compatible storage that archives need: listing,
// reading, and writing that never replaces an object.
package s3

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"

	"mqbridge/internal/storage/vfs"
	"mqbridge/internal/support/tlsconfig"
)

const (
	// hashKey is the metadata that holds an object's SHA-256, in hex.
	hashKey = "Sha256"
	// attempts is low, so that an outage is reported soon. Sinks retry for ever.
	attempts = 3
	// maxSinglePut is the most that S3 takes in one request.
	maxSinglePut = 5 << 30
)

// ErrDifferent means that a name is taken by an object with other contents.
var ErrDifferent = errors.New("an object with other contents is already there")

// Bucket is the objects under one prefix. Names have slashes and start from
// there. A missing one gives an error that matches fs.ErrNotExist.
type Bucket struct {
	client       minio.Core
	transport    *http.Transport
	name, prefix string
}

// Open prepares a client, without using the network.
func Open(s Settings) (*Bucket, error) {
	name, prefix, placeErr := s.place()
	endpoint, endpointErr := s.endpoint()
	creds, credsErr := s.credentials()
	tlsConfig, tlsErr := tlsconfig.Load(s.tls())
	if err := errors.Join(placeErr, endpointErr, credsErr, tlsErr); err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	if tlsConfig != nil {
		transport.TLSClientConfig = tlsConfig
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: creds, Secure: secure, Region: s.region(), Transport: transport, MaxRetries: attempts,
	})
	if err != nil {
		return nil, fmt.Errorf("endpoint: %w", err)
	}
	return &Bucket{client: *client, transport: transport, name: name, prefix: prefix}, nil
}

// Close drops the idle connections.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

// String returns the s3:// URL.
func (b *Bucket) String() string { return "s3://" + path.Join(b.name, b.prefix) }

// Endpoint returns the server's host and port.
func (b *Bucket) Endpoint() string { return b.client.EndpointURL().Host }

// Parent takes the last part off the prefix, and returns it as a name.
func (b *Bucket) Parent() (parent *Bucket, name string) {
	above := *b
	above.prefix, name = path.Split(b.prefix)
	return &above, name
}

func (b *Bucket) key(name string) string {
	return strings.TrimPrefix(path.Join("/", b.prefix, name), "/")
}

func (b *Bucket) explain(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return fmt.Errorf("%s s3://%s at %s: %w", verb, path.Join(b.name, b.key(name)), b.Endpoint(), err)
}

// List returns what is directly under dir, with common prefixes as directories.
func (b *Bucket) List(ctx context.Context, dir string) ([]vfs.Entry, error) {
	prefix := strings.TrimPrefix(b.key(dir)+"/", "/")
	var entries []vfs.Entry
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, b.explain("list", dir, object.Err)
		}
		// Consoles make a folder as an object named like the prefix itself.
		if name, isDir := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/"); name != "" {
			entries = append(entries, vfs.Entry{Name: name, Size: object.Size, IsDir: isDir})
		}
	}
	// The client ends a cancelled listing as if it were complete.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, b.explain("list", dir, fs.ErrNotExist)
	}
	return entries, nil
}

// Info describes an object.
type Info struct {
	Size int64
	// SHA256 is in hex, and blank unless Create stored it.
	SHA256 string
}

// Stat describes an object.
func (b *Bucket) Stat(ctx context.Context, name string) (Info, error) {
	object, err := b.client.StatObject(ctx, b.name, b.key(name), minio.StatObjectOptions{})
	return Info{object.Size, object.UserMetadata[hashKey]}, b.explain("look for", name, err)
}

// Remove deletes an object, if it is there.
func (b *Bucket) Remove(ctx context.Context, name string) error {
	return b.explain("remove", name, b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{}))
}

// Create stores an object unless the name is taken. Finding the same contents
// there is success, so it may be repeated after any doubt. Other contents give
// ErrDifferent.
//
// The write is conditional. It looks first as well, which saves sending a file
// twice and protects objects on servers that ignore the condition.
func (b *Bucket) Create(ctx context.Context, name string, contents *io.SectionReader) error {
	sha, md5, err := digests(contents)
	if err != nil {
		return err
	}
	want := Info{contents.Size(), hex.EncodeToString(sha)}
	if err := b.compare(ctx, name, want); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	options := minio.PutObjectOptions{UserMetadata: map[string]string{hashKey: want.SHA256}, DisableContentSha256: true}
	options.SetMatchETagExcept("*")
	body := io.NewSectionReader(contents, 0, want.Size)
	if want.Size <= maxSinglePut {
		_, err = b.client.PutObject(ctx, b.name, b.key(name), body, want.Size, md5, want.SHA256, options)
	} else {
		options.SendContentMd5 = true
		_, err = b.client.Client.PutObject(ctx, b.name, b.key(name), body, want.Size, options)
	}
	if minio.ToErrorResponse(err).StatusCode == http.StatusPreconditionFailed {
		return b.compare(ctx, name, want)
	}
	return b.explain("upload", name, err)
}

// HonoursConditions writes an empty object twice, and reports whether the server
// refused to replace it. The object stays.
func (b *Bucket) HonoursConditions(ctx context.Context, name string) (bool, error) {
	nothing := io.NewSectionReader(strings.NewReader(""), 0, 0)
	if err := b.Create(ctx, name, nothing); err != nil {
		return false, err
	}
	sha, md5, err := digests(nothing)
	if err != nil {
		return false, err
	}
	options := minio.PutObjectOptions{DisableContentSha256: true}
	options.SetMatchETagExcept("*")
	_, err = b.client.PutObject(ctx, b.name, b.key(name), nothing, 0, md5, hex.EncodeToString(sha), options)
	if minio.ToErrorResponse(err).StatusCode == http.StatusPreconditionFailed {
		return true, nil
	}
	return false, b.explain("upload", name, err)
}

// compare reads an object that has no stored hash, as one copied by another tool.
func (b *Bucket) compare(ctx context.Context, name string, want Info) error {
	found, err := b.Stat(ctx, name)
	if err != nil {
		return err
	}
	if found.SHA256 == "" && found.Size == want.Size {
		sha, _, err := digests(io.NewSectionReader(b.object(ctx, name, found.Size), 0, found.Size))
		if err != nil {
			return err
		}
		found.SHA256 = hex.EncodeToString(sha)
	}
	if found != want {
		return b.explain("upload", name, ErrDifferent)
	}
	return nil
}
