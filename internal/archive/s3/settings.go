package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"mqbridge/internal/support/secret"
	"mqbridge/internal/support/tlsconfig"
)

// instanceRoleVariable is Settings.InstanceRole for commands, which have no settings file.
const instanceRoleVariable = "BRIDGE_S3_INSTANCE_ROLE"

// Settings name a place in a bucket, and say how to reach it. What is blank
// comes from the usual AWS_* variables and the shared credentials file.
type Settings struct {
	// URL is s3://bucket or s3://bucket/prefix.
	URL string `yaml:"url"`
	// Endpoint is the server's http or https URL. The default is Amazon S3.
	Endpoint string `yaml:"endpoint"`
	// Region is asked of the server by default.
	Region string `yaml:"region"`

	AccessKeyID         string       `yaml:"accessKeyId"`
	SecretAccessKey     secret.Value `yaml:"secretAccessKey"`
	SecretAccessKeyFile string       `yaml:"secretAccessKeyFile"`
	// InstanceRole takes credentials from the role of the EC2 instance, ECS task
	// or EKS pod. Without it no metadata service is ever contacted.
	InstanceRole bool `yaml:"instanceRole"`

	TLS tlsconfig.Settings `yaml:"tls"`
}

// FromEnvironment returns the settings with which a command reads an s3:// location.
func FromEnvironment(location string) (Settings, error) {
	role, err := strconv.ParseBool(cmp.Or(os.Getenv(instanceRoleVariable), "false"))
	if err != nil {
		return Settings{}, fmt.Errorf("%s must be true or false", instanceRoleVariable)
	}
	return Settings{URL: location, InstanceRole: role}, nil
}

// Validate checks the settings and the files that they name, without using the network.
func (s Settings) Validate() error {
	_, err := Open(s)
	return err
}

// Target names the server, bucket and prefix, to tell whether they have changed.
func (s Settings) Target() (string, error) {
	b, err := Open(s)
	if err != nil {
		return "", err
	}
	return b.String() + " at " + b.Endpoint(), nil
}

// place splits the URL. No escapes are decoded, as a key such as queue=A%2FB is
// typed as it is listed. Errors do not quote it, since it may hold a password.
func (s Settings) place() (bucket, prefix string, err error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(s.URL), "://")
	bucket, prefix, _ = strings.Cut(rest, "/")
	prefix = strings.Trim(prefix, "/")
	if !strings.EqualFold(scheme, "s3") || s3utils.CheckValidBucketNameStrict(bucket) != nil {
		return "", "", errors.New("the url must be s3://bucket or s3://bucket/prefix, with the bucket in lower case; a server's address goes in the endpoint")
	}
	if prefix != "" && slices.ContainsFunc(strings.Split(prefix, "/"), func(part string) bool { return part == "" || part == "." || part == ".." }) {
		return "", "", errors.New("the url's prefix has an empty part, . or ..; write it as in s3://bucket/archive/orders")
	}
	return bucket, prefix, nil
}

func (s Settings) endpoint() (*url.URL, error) {
	u, err := url.Parse(cmp.Or(s.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("the endpoint (or AWS_ENDPOINT_URL) must be a scheme and a host alone, such as https://s3.example.com:9000")
	}
	if u.Scheme == "http" && s.TLS != (tlsconfig.Settings{}) {
		return nil, errors.New("tls is set, but the endpoint is http://; use https://")
	}
	return u, nil
}

func (s Settings) tls() tlsconfig.Settings {
	if s.TLS.CA == "" && s.TLS.CAFile == "" {
		s.TLS.CAFile = os.Getenv("AWS_CA_BUNDLE")
	}
	return s.TLS
}

func (s Settings) region() string {
	return cmp.Or(s.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
}

var errNoCredentials = errors.New("no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; " +
	"a sink also takes accessKeyId and secretAccessKey, or instanceRole, and a command takes " + instanceRoleVariable + "=true")

func (s Settings) credentials() (*credentials.Credentials, error) {
	key := secret.Setting{Name: "secretAccessKey", Value: s.SecretAccessKey, File: s.SecretAccessKeyFile}
	switch {
	case s.InstanceRole && (s.AccessKeyID != "" || key.IsSet()):
		return nil, errors.New("instanceRole and an access key are both set; remove one")
	case s.InstanceRole:
		return credentials.NewIAM(""), nil
	case s.AccessKeyID != "":
		text, err := key.Require()
		return credentials.NewStaticV4(s.AccessKeyID, text, ""), err
	case key.IsSet():
		return nil, errors.New("accessKeyId is missing; it goes with secretAccessKey")
	}
	return credentials.New(&usualCredentials{&credentials.EnvAWS{}}), nil
}

// usualCredentials looks in the AWS_* variables and then in the shared files, at
// the first request, since a profile may need a program or a sign-in. Unlike the
// client's own chain it says why it found none, and does not go on anonymously.
type usualCredentials struct{ credentials.Provider }

func (u *usualCredentials) RetrieveWithCredContext(cc *credentials.CredContext) (found credentials.Value, err error) {
	for _, u.Provider = range []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}} {
		if found, err = u.Provider.RetrieveWithCredContext(cc); err == nil && found.AccessKeyID != "" && found.SecretAccessKey != "" {
			return found, nil
		}
	}
	// The cause is left out if it is about a file's text, which it may quote.
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return credentials.Value{}, fmt.Errorf("%w (%v)", errNoCredentials, err) //nolint:errorlint // it must not pass for a missing object
	}
	return credentials.Value{}, errNoCredentials
}
