package s3

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/minio/minio-go/v7"

	"mqbridge/testenv"
	seaweed "mqbridge/testenv/s3"
)

func openAt(t *testing.T, server *seaweed.Server, url string) *Bucket {
	for name, value := range server.Environment() {
		t.Setenv(name, value)
	}
	bucket, err := Open(Settings{URL: url})
	testenv.Require(t, err)
	t.Cleanup(bucket.Close)
	return bucket
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func TestObjectsAreCreatedOnceAndReadBack(t *testing.T) {
	server, ctx := seaweed.Start(t), t.Context()
	bucket := openAt(t, server, "S3://archive/a b/")
	const name = "queue=A%2FB+C/file"
	data := make([]byte, 2*maxReadAhead+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	testenv.Require(t, errors.Join(bucket.Create(ctx, name, section(data)), bucket.Create(ctx, name, section(data))))
	if err := bucket.Create(ctx, name, section(make([]byte, len(data)))); !errors.Is(err, ErrDifferent) {
		t.Errorf("other contents gave %v", err)
	}

	object, err := bucket.Read(ctx, name)
	testenv.Require(t, err)
	if got, err := io.ReadAll(iotest.HalfReader(io.NewSectionReader(object, 0, 1<<40))); err != nil || !bytes.Equal(got, data) {
		t.Errorf("read %d bytes and %v", len(got), err)
	}
	if entries, err := bucket.List(ctx, "."); err != nil || len(entries) != 1 || entries[0].Name != "queue=A%2FB+C" || !entries[0].IsDir {
		t.Errorf("listed %v and %v", entries, err)
	}
	_, listErr := bucket.List(ctx, "queue=A")
	if _, readErr := bucket.Read(ctx, "other"); !errors.Is(listErr, fs.ErrNotExist) || !errors.Is(readErr, fs.ErrNotExist) {
		t.Errorf("missing names gave %v and %v", listErr, readErr)
	}

	_, err = server.Client.PutObject(ctx, seaweed.Bucket, "a b/copied", strings.NewReader("same"), 4, minio.PutObjectOptions{})
	testenv.Require(t, errors.Join(err, bucket.Create(ctx, "copied", section([]byte("same")))))
	if err := bucket.Create(ctx, "copied", section([]byte("diff"))); !errors.Is(err, ErrDifferent) {
		t.Errorf("an object without a hash gave %v", err)
	}

	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	stranger, err := Open(Settings{URL: "s3://archive"})
	testenv.Require(t, err)
	defer stranger.Close()
	if _, err := stranger.List(ctx, "."); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a wrong key gave %v", err)
	}
}

func TestCredentialsComeFromTheSharedFileOrNothingIsSent(t *testing.T) {
	var signature atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature.Store(r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	bucket := openAt(t, &seaweed.Server{Endpoint: server.URL}, "s3://archive")
	file := filepath.Join(t.TempDir(), "credentials")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "", "AWS_ACCESS_KEY": "", "AWS_SHARED_CREDENTIALS_FILE": file, "AWS_PROFILE": "night",
	} {
		t.Setenv(name, value)
	}
	if _, err := bucket.List(t.Context(), "."); !errors.Is(err, errNoCredentials) || errors.Is(err, fs.ErrNotExist) || signature.Load() != nil {
		t.Fatalf("got %v, and sent %v", err, signature.Load())
	}
	testenv.Require(t, os.WriteFile(file, []byte("\ufeff[night]\r\naws_access_key_id = owl\r\naws_secret_access_key = hoot\r\n"), 0o600))
	_, err := bucket.List(t.Context(), ".")
	if sent, _ := signature.Load().(string); !strings.Contains(sent, "Credential=owl/") {
		t.Fatalf("got %v, and sent %q", err, sent)
	}
}

func TestBadSettingsAreRefusedByNameWithoutTheirSecrets(t *testing.T) {
	const local = "http://127.0.0.1:1"
	for _, c := range []struct {
		Settings
		want string
	}{
		{Settings{Endpoint: local}, "the url must be"},
		{Settings{URL: "s3://user:hunter2@bucket", Endpoint: local}, "the url must be"},
		{Settings{URL: "s3://bucket/a/../b", Endpoint: local}, "prefix"},
		{Settings{URL: "s3://bucket", Endpoint: "127.0.0.1:1"}, "endpoint"},
		{Settings{URL: "s3://bucket", Endpoint: "http://user:hunter2@127.0.0.1:1"}, "endpoint"},
		{Settings{URL: "s3://bucket", Endpoint: local, AccessKeyID: "a"}, "secretAccessKey"},
		{Settings{URL: "s3://bucket", Endpoint: local, SecretAccessKey: "hunter2"}, "accessKeyId"},
		{Settings{URL: "s3://bucket", Endpoint: local, AccessKeyID: "a", InstanceRole: true}, "instanceRole"},
	} {
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}
