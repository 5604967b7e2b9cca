package deploy

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"mqbridge/testenv"
	"mqbridge/testenv/certs"
)

// resource has the parts of a ConfigMap or a workload that the tests act on.
type resource struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template    struct{ Spec podSpec }
		JobTemplate *resource `yaml:"jobTemplate"`
	}
}

type podSpec struct {
	InitContainers []containerSpec `yaml:"initContainers"`
	Containers     []containerSpec
	Volumes        []struct {
		Name      string
		ConfigMap struct{ Name string } `yaml:"configMap"`
		Secret    *struct {
			Name string `yaml:"secretName"`
		}
		Claim *struct{} `yaml:"persistentVolumeClaim"`
	}
}

type containerSpec struct {
	Args   []string
	Env    []struct{ Name, Value string }
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   probe `yaml:"startupProbe"`
	Readiness probe `yaml:"readinessProbe"`
	Liveness  probe `yaml:"livenessProbe"`
}

type probe struct {
	Get struct{ Path string } `yaml:"httpGet"`
}

// secrets returns what the manifests' Secrets hold, by key, with a new certificate for host.
func secrets(t *testing.T, host string) map[string]string {
	t.Helper()
	authority, err := certs.NewAuthority(t.TempDir())
	testenv.Require(t, err)
	pair, err := authority.IssueFor(host)
	testenv.Require(t, err)
	values := map[string]string{
		"password": password, "mqAdminPassword": password, "mqAppPassword": password, "natsUrl": "tls://bridge:" + password + "@127.0.0.1:4222\n",
	}
	for key, path := range map[string]string{"tls.crt": pair.CertFile, "tls.key": pair.KeyFile, "ca.crt": authority.CertFile, "natsCa": authority.CertFile} {
		text, err := os.ReadFile(path)
		testenv.Require(t, err)
		values[key] = string(text)
	}
	return values
}

// secretKeys returns the keys of a Secret, by the command at the top of the manifest that creates it.
func secretKeys(t *testing.T, manifest, name string) (keys []string) {
	t.Helper()
	command := regexp.MustCompile(`kubectl create secret (\w+) ` + name + ` (.*)`).FindStringSubmatch(manifest)
	if command == nil {
		t.Fatalf("the manifest does not say how to create the secret %s", name)
	}
	if command[1] == "tls" {
		return []string{"tls.crt", "tls.key"}
	}
	return strings.Fields(strings.ReplaceAll(command[2], "--from-file=", ""))
}

// podContainer lays out the first container of a manifest's pod, with its
// variables, its ConfigMap, its volumes and its Secrets.
func podContainer(t *testing.T, manifest string, secrets map[string]string) (*container, containerSpec) {
	t.Helper()
	var pod podSpec
	text := readFile(t, "deploy/kubernetes/"+manifest)
	configMaps := map[string]map[string]string{}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var r resource
		err := documents.Decode(&r)
		if errors.Is(err, io.EOF) {
			break
		}
		testenv.Require(t, err)
		switch r.Kind {
		case "ConfigMap":
			configMaps[r.Metadata.Name] = r.Data
		case "StatefulSet", "Deployment":
			pod = r.Spec.Template.Spec
		case "CronJob":
			pod = r.Spec.JobTemplate.Spec.Template.Spec
		}
	}

	c, spec := newContainer(t), slices.Concat(pod.InitContainers, pod.Containers)[0]
	for _, variable := range spec.Env {
		c.extraEnv = append(c.extraEnv, variable.Name+"="+variable.Value)
	}
	for _, mount := range spec.Mounts {
		for _, volume := range pod.Volumes {
			switch {
			case volume.Name != mount.Name:
			case volume.Secret != nil:
				for _, key := range secretKeys(t, text, volume.Secret.Name) {
					c.mountFile(filepath.Join(mount.Path, key), secrets[key])
				}
			case volume.Claim != nil:
				c.mountVolume(mount.Path)
			default:
				for name, content := range configMaps[volume.ConfigMap.Name] {
					c.mountFile(filepath.Join(mount.Path, name), content)
				}
			}
		}
	}
	c.bridge("", "check")
	return c, spec
}

func wantProbesToPass(t *testing.T, spec containerSpec) {
	t.Helper()
	for _, p := range []probe{spec.Startup, spec.Readiness, spec.Liveness} {
		fetch(t, p.Get.Path)
	}
}

func TestManifestsDecodeStrictly(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("builds Kubernetes's types")
	}
	tool := filepath.Join(t.TempDir(), "kubeschema")
	output(t, exec.Command("go", "build", "-C", "kubeschema", "-buildvcs=false", "-o", tool, "."))
	for name, kind := range map[string]string{
		"sidecar.yaml": "StatefulSet", "replicated.yaml": "StatefulSet", "drain.yaml": "Deployment", "archive-cronjob.yaml": "CronJob",
	} {
		manifest := readFile(t, "deploy/kubernetes/"+name)
		decode := exec.Command(tool)
		decode.Stdin = strings.NewReader(manifest)
		wantText(t, output(t, decode), kind)

		decode = exec.Command(tool)
		decode.Stdin = strings.NewReader(strings.Replace(manifest, "mountPath", "mountpath", 1))
		out, _ := decode.CombinedOutput()
		wantText(t, string(out), "unknown field")
	}
}

func TestSidecarIsReadyAndTakesPutsWithoutKafka(t *testing.T) {
	t.Parallel()
	isolateNetwork(t)
	c, spec := podContainer(t, "sidecar.yaml", secrets(t, "orders-0.orders"))
	stop := c.start()
	c.bridge("order-1\n", "put", "ORDERS")
	wantText(t, c.bridge("", "browse", "ORDERS.COPY"), "order-1")
	wantProbesToPass(t, spec)
	// As a consumer in another pod connects.
	ping := []string{"bridge", "ping", "ORDERS", "--conn-name", "127.0.0.2(1414)", "--qmgr", "QM1", "--channel", "APP.SVRCONN",
		"--user", "app", "--password-file", "/run/secrets/mqAppPassword"}
	output(t, c.command(append(ping, "--tls-ca", "/etc/tls/ca.crt", "--tls-server-name", "orders-0.orders")...))
	if c.command(ping...).Run() == nil {
		t.Error("a password was taken without TLS")
	}
	stop()
}

func TestDrainDeploymentIsReadyWithBothEndsDown(t *testing.T) {
	t.Parallel()
	isolateNetwork(t)
	c, spec := podContainer(t, "drain.yaml", secrets(t, "mq.example.com"))
	stop := c.start()
	wantProbesToPass(t, spec)
	stop()
}

func TestCronJobArchivesEachMessageOfAnotherQueueManagerOnce(t *testing.T) {
	t.Parallel()
	isolateNetwork(t)
	far := newContainer(t, "BRIDGE_ADMIN_PASSWORD=admin-"+password, "BRIDGE_APP_PASSWORD="+password, "BRIDGE_TLS_CERT=/tls.pem", "BRIDGE_TLS_KEY=/tls.pem")
	values := secrets(t, "mq.example.com")
	far.mountFile("/tls.pem", values["tls.crt"]+values["tls.key"])
	far.mountFile("/etc/mqm/far.mqsc", "DEFINE QLOCAL(ORDERS.ARCHIVE)\nDEFINE CHANNEL(APP.SVRCONN) CHLTYPE(SVRCONN)\n")
	far.start()

	job, spec := podContainer(t, "archive-cronjob.yaml", values)
	job.mountFile("/etc/hosts", "127.0.0.1 mq.example.com\n")
	for _, order := range []string{"order-1", "order-2"} {
		far.bridge(order+"\n", "put", "ORDERS.ARCHIVE")
		job.bridge("", spec.Args...)
	}
	archived := job.bridge("", "archive", "cat", "/archive")
	if strings.Count(archived, "order-1") != 1 || strings.Count(archived, "order-2") != 1 {
		t.Errorf("want each order once in:\n%s", archived)
	}
	if left := far.bridge("", "browse", "ORDERS.ARCHIVE"); strings.Contains(left, "order-") {
		t.Errorf("still queued:\n%s", left)
	}
}
