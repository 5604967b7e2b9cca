package deploy

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"mqbridge/testenv"
)

const (
	repository = "../.."
	version    = "1.2.3-test"
)

// buildOutput stands for the build stage's /out.
var buildOutput string

func TestMain(m *testing.M) {
	var err error
	if buildOutput, err = os.MkdirTemp("", "bridge-image-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildOutput)
	m.Run()
}

// image is what the Dockerfile says of how to make and run the image.
type image struct {
	steps                             []string // the RUN lines that fill /out
	uid, gid                          uint32
	env, entrypoint, cmd, healthcheck []string
}

func parseDockerfile() (*image, error) {
	text, err := os.ReadFile(filepath.Join(repository, "Dockerfile"))
	if err != nil {
		return nil, err
	}
	var img image
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\\\n", " ")) {
		switch instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " "); instruction {
		case "RUN":
			if strings.Contains(rest, "/out/") {
				img.steps = append(img.steps, rest)
			}
		case "USER":
			_, err = fmt.Sscanf(rest, "%d:%d", &img.uid, &img.gid)
		case "ENV":
			img.env = append(img.env, strings.Fields(rest)...)
		case "ENTRYPOINT":
			err = json.Unmarshal([]byte(rest), &img.entrypoint)
		case "CMD":
			err = json.Unmarshal([]byte(rest), &img.cmd)
		case "HEALTHCHECK":
			_, command, _ := strings.Cut(rest, "CMD ")
			err = json.Unmarshal([]byte(command), &img.healthcheck)
		case "WORKDIR", "FROM", "COPY", "ARG", "VOLUME", "EXPOSE", "#", "":
		default:
			err = errors.New("the tests do not model this instruction")
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", line, err)
		}
	}
	return &img, nil
}

var buildOnce = sync.OnceValues(func() (*image, error) {
	img, err := parseDockerfile()
	if err != nil {
		return nil, err
	}
	for _, step := range img.steps {
		run := exec.Command("sh", "-c", strings.ReplaceAll(step, "/out/", `"$OUT"/`))
		run.Dir = repository
		// The build context has no .git.
		run.Env = append(os.Environ(), "GOFLAGS=-buildvcs=false", "OUT="+buildOutput,
			"TARGETOS=linux", "TARGETARCH="+runtime.GOARCH, "VERSION="+version)
		if out, err := run.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("RUN %s: %w\n%s", step, err, out)
		}
	}
	return img, dependOnSources()
})

// buildImage fills buildOutput on first use.
func buildImage(t *testing.T) *image {
	t.Helper()
	if testing.Short() {
		t.Skip("builds and runs the binary")
	}
	if os.Geteuid() != 0 {
		testenv.Require(t, fmt.Errorf("root, for chown and chroot: %w", testenv.ErrUnavailable))
	}
	img, err := buildOnce()
	testenv.Require(t, err)
	return img
}

// dependOnSources looks at the product's files, as `go test` would otherwise
// repeat a cached pass after they had changed.
func dependOnSources() error {
	return filepath.WalkDir(repository, func(_ string, entry os.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "testenv") {
			return filepath.SkipDir
		}
		return err
	})
}
