// Package s3 runs SeaweedFS on loopback, as a real S3 server for tests.
package s3

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"mqbridge/testenv"
)

// The server's one bucket and one user.
const (
	Bucket          = "archive"
	AccessKeyID     = "tester"
	SecretAccessKey = "tester-secret"
)

// Server is a running SeaweedFS.
type Server struct {
	// Endpoint is the server's http URL.
	Endpoint string
	// Client is for looking at objects, and for harming them.
	Client *minio.Client
}

// Start returns a server that lasts until the test ends. Without `weed` on PATH
// it ends the test as testenv.Require does.
func Start(t testing.TB) *Server {
	t.Helper()
	testenv.RequireTools(t, "weed")
	dir := t.TempDir()
	users := filepath.Join(dir, "users.json")
	testenv.Require(t, os.WriteFile(users, fmt.Appendf(nil,
		`{"identities":[{"name":"tester","credentials":[{"accessKey":%q,"secretKey":%q}],"actions":["Admin","Read","Write","List"]}]}`,
		AccessKeyID, SecretAccessKey), 0o600))

	args := []string{
		"-logtostderr", "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=" + users, "-s3.port.iceberg=0",
	}
	var addr string
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		port, httpErr := testenv.ReservePort()
		grpcPort, grpcErr := testenv.ReservePort()
		testenv.Require(t, errors.Join(httpErr, grpcErr))
		args = append(args, "-"+part+".port="+strconv.Itoa(port), "-"+part+".port.grpc="+strconv.Itoa(grpcPort))
		addr = testenv.Loopback(port)
	}
	cmd := exec.CommandContext(t.Context(), "weed", args...)
	// Nothing is inherited, so no setting of this machine can send it elsewhere.
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}
	log := filepath.Join(dir, "weed.log")
	process, err := testenv.StartProcess(cmd, log)
	testenv.Require(t, err)
	t.Cleanup(process.Kill)

	client, err := minio.New(addr, &minio.Options{
		Creds: credentials.NewStaticV4(AccessKeyID, SecretAccessKey, ""), Region: "us-east-1", MaxRetries: 1,
	})
	testenv.Require(t, err)
	s := &Server{Endpoint: "http://" + addr, Client: client}
	if err := process.Await(t.Context(), s.storeSomething); err != nil {
		t.Fatalf("SeaweedFS did not start: %v\n%s", err, testenv.Tail(log, 20))
	}
	return s
}

// storeSomething succeeds once a volume server has joined, which is after the port opens.
func (s *Server) storeSomething(ctx context.Context) error {
	exists, err := s.Client.BucketExists(ctx, Bucket)
	if err == nil && !exists {
		err = s.Client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{})
	}
	if err != nil {
		return err
	}
	const probe = ".ready"
	_, err = s.Client.PutObject(ctx, Bucket, probe, strings.NewReader(probe), int64(len(probe)), minio.PutObjectOptions{})
	return err
}

// Environment returns the variables that point a program at this server, and
// away from any account of the person who runs the tests.
func (s *Server) Environment() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL_S3": s.Endpoint, "AWS_ACCESS_KEY_ID": AccessKeyID, "AWS_SECRET_ACCESS_KEY": SecretAccessKey,
		"AWS_SESSION_TOKEN": "", "AWS_REGION": "", "AWS_DEFAULT_REGION": "", "AWS_CA_BUNDLE": "",
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_CONFIG_FILE": os.DevNull, "BRIDGE_S3_INSTANCE_ROLE": "",
	}
}
