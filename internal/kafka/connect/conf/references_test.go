package conf

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestProvidersResolveInTheMiddleOfAValue(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/mq.properties", "\uFEFFpass=é${env:CONF_TEST_A}\r\n")
	write(t, dir+"/pass", "two\n")
	t.Setenv("CONF_TEST_A", "three")
	c := remote("mq.password", "<${f:"+dir+"/mq.properties:pass}|${file:"+dir+":pass}|${env:CONF_TEST_A}|${other:x}>")
	const common = withProviders + allowedQMgrsKey + "=localhost(1415)\n"
	for _, w := range []*Worker{
		worker(t, common, Allowed{Paths: []string{dir}, Env: []string{"CONF_TEST_*"}}),
		worker(t, common+"config.providers.f.param.allowed.paths="+dir+"/mq.properties\nconfig.providers.file.param.allowed.paths="+dir+
			"\nconfig.providers.env.param.allowlist.pattern=CONF_.*", Allowed{}),
	} {
		if p := usable(t, w.Plan(c, nil, false)); p.Input.Password != "<é${env:CONF_TEST_A}|two|three|${other:x}>" || len(p.Warnings) != 1 {
			t.Errorf("got %s, %q", string(p.Input.Password), p.Warnings)
		}
	}
	usable(t, worker(t, withProviders, Allowed{}).Plan(c, nil, true))
}

func TestAConfigFromTheAPIReadsOnlyWhatIsAllowed(t *testing.T) {
	top := t.TempDir()
	in, out := filepath.Join(top, "allowed"), filepath.Join(top, "allowed-not")
	if err := errors.Join(os.Mkdir(in, 0o700), os.Mkdir(out, 0o700), os.Symlink("../allowed-not", in+"/up"),
		os.Symlink(out+"/pass", in+"/absolute"), os.Symlink("pass", in+"/near"), syscall.Mkfifo(in+"/pipe", 0o600)); err != nil {
		t.Fatal(err)
	}
	write(t, out+"/pass", hidden)
	write(t, in+"/pass", hidden)
	write(t, in+"/big", strings.Repeat("x", maxFileBytes+1))
	write(t, in+"/half", strings.Repeat("x", maxFileBytes/2))
	t.Setenv("CONF_TEST_A", hidden)
	w := worker(t, withProviders+allowedQMgrsKey+"=localhost(1415)", Allowed{Paths: []string{in, ""}, Env: []string{"CONF_TEST"}})

	usable(t, w.Plan(remote("mq.password", "${file:"+in+":near}"), nil, false))
	for ref, cause := range map[string]string{
		"${file:" + out + ":pass}":                  "allowed paths",
		"${file:" + out + ":missing}":               "allowed paths",
		"${file:" + in + "/../allowed-not:pass}":    "allowed paths",
		"${file:" + in + ":../allowed-not/pass}":    "no slash",
		"${file:" + in + "/up:pass}":                "escapes",
		"${file:" + in + ":absolute}":               "escapes",
		"${file:" + in + ":pipe}":                   "regular file",
		"${file:" + in + ":big}":                    "1 MiB",
		"${file:testdata:ca.pem}":                   "allowed paths",
		"${f:" + in + "/pass:other}":                "no such key",
		"${env:CONF_TEST_A}":                        "BRIDGE_CONNECT_ALLOWED_ENV",
		strings.Repeat("${file:"+in+":half}", 3):    "1 MiB",
		strings.Repeat("${file:"+in+":pass}", 1000): "references",
	} {
		refused(t, w.Plan(remote("mq.password", ref), nil, false), "mq.password", cause)
	}
	refused(t, w.Plan(remote("mq.ssl.cipher.suite", "*TLS12", "mq.ssl.truststore.location", out+"/pass"), nil, false), "mq.ssl.truststore.location", "allowed paths")
}

func TestNoKeyShowsWhatItRefersTo(t *testing.T) {
	w := worker(t, withProviders+withLogin, Allowed{Env: []string{"CONF_TEST_A"}})
	names := []string{"transforms.t.type", "value.converter.converter.encoding", "topic.creation.default.partitions"}
	for _, name := range namesIn(inProducer) {
		names = append(names, overridePrefix+name)
	}
	for _, name := range append(names, namesIn(inFramework|inConnector)...) {
		c := remote(name, "${env:CONF_TEST_A}")
		if name == names[0] {
			c["transforms"] = "t"
		}
		t.Setenv("CONF_TEST_A", hidden)
		p := w.Plan(c, nil, false)
		noSecret(t, p)
		if strings.Contains(p.Kafka.Topic+p.Kafka.ClientID+p.Kafka.StateTopic+p.DeadLetterQueue, hidden) {
			t.Errorf("%s put the secret in a name", name)
		}
		// The operator's file may refer from any key, but no complaint quotes the result.
		t.Setenv("CONF_TEST_A", hidden+` "!`)
		p = w.Plan(c, nil, true)
		p.Input = Input{}
		noSecret(t, p)
	}
}

func TestAPublicProviderMayFillAnyKey(t *testing.T) {
	t.Setenv("CONF_TEST_A", "eu")
	a, c := Allowed{Env: []string{"CONF_TEST_A"}}, orders("topic", "${env:CONF_TEST_A}.orders")
	refused(t, worker(t, withProviders, a).Plan(c, nil, false), "topic", publicKey)
	if p := usable(t, worker(t, withProviders+publicKey+"=env", a).Plan(c, nil, false)); p.Kafka.Topic != "eu.orders" {
		t.Errorf("got %s", p.Kafka.Topic)
	}
}

func TestCredentialsGoOnlyWhereTheOperatorSendsThem(t *testing.T) {
	const brokers, jaas = overridePrefix + "bootstrap.servers", overridePrefix + "sasl.jaas.config"
	t.Setenv("CONF_TEST_A", hidden)
	w := worker(t, withProviders+withLogin+allowedBrokersKey+"=localhost:9093", Allowed{Env: []string{"CONF_TEST_A"}})
	referring, literal := plainModule+`username=u password="${env:CONF_TEST_A}";`, plainModule+"username=u password=mine;"

	refused(t, w.Plan(orders(brokers, "localhost:9092,localhost:1"), nil, false), brokers, "producer.sasl.jaas.config")
	refused(t, w.Plan(orders(brokers, "localhost:1", jaas, referring), nil, false), brokers, "refers to")
	for name, value := range map[string]string{"security.protocol": "SASL_PLAINTEXT", "ssl.endpoint.identification.algorithm": ""} {
		refused(t, w.Plan(orders(overridePrefix+name, value), nil, false), overridePrefix+name, "may not be changed")
	}
	usable(t, w.Plan(orders(brokers, "localhost:1"), nil, true))
	for _, c := range []Config{orders(brokers, "localhost:9093"), orders(jaas, referring), orders(overridePrefix+"sasl.mechanism", "PLAIN")} {
		usable(t, w.Plan(c, nil, false))
	}
	for _, c := range []Config{orders(brokers, "localhost:1", jaas, literal), orders(brokers, "localhost:1", overridePrefix+"security.protocol", "PLAINTEXT")} {
		if usable(t, w.Plan(c, nil, false)).Kafka.SASL.Password == hidden {
			t.Errorf("%v has the worker's password", c)
		}
	}
	mutual := worker(t, "producer.security.protocol=SSL\nproducer.ssl.keystore.location=testdata/client.p12\nproducer.ssl.keystore.password=store-secret", Allowed{})
	usable(t, mutual.Plan(orders(), nil, false))
	refused(t, mutual.Plan(orders(brokers, "localhost:1"), nil, false), brokers, "producer.ssl.keystore.location")
}

func TestAnMQLoginGoesOnlyWhereTheOperatorSendsIt(t *testing.T) {
	t.Setenv("CONF_TEST_A", hidden)
	w := worker(t, withProviders+allowedQMgrsKey+"=LocalHost(1416), localhost(1417)", Allowed{Env: []string{"CONF_TEST_A"}, Paths: []string{"testdata"}})
	for cause, login := range map[string][]string{
		"mq.password refers":  {"mq.user.name", "app", "mq.password", "${env:CONF_TEST_A}"},
		"mq.user.name refers": {"mq.user.name", "${env:CONF_TEST_A}"},
		"key store":           {"mq.ssl.cipher.suite", "*TLS12", "mq.ssl.keystore.location", "testdata/client.p12", "mq.ssl.keystore.password", "store-secret"},
	} {
		at := func(list string) Config { return remote(append(login, nameListKey, list)...) }
		refused(t, w.Plan(at("localhost(1415)"), nil, false), nameListKey, cause)
		refused(t, w.Plan(at("localhost(1416),localhost(1415)"), nil, false), nameListKey, allowedQMgrsKey)
		usable(t, w.Plan(at("localhost(1416),localhost(1417)"), nil, false))
		usable(t, w.Plan(at("localhost(1415)"), nil, true))
	}
	usable(t, w.Plan(remote("mq.user.name", "app", "mq.password", "mine"), nil, false))
}

func TestWhatTheMQClientCannotUseIsRefusedByKey(t *testing.T) {
	w := worker(t, "", Allowed{})
	refused(t, w.Plan(remote("mq.ssl.cipher.suite", "ROT13"), nil, true), "mq.ssl.cipher.suite", "ROT13")
	refused(t, w.Plan(remote("mq.channel.name", strings.Repeat("C", 21)), nil, true), "mq.channel.name", "20")
	refused(t, w.Plan(remote(stateQueueKey, "ORDERS.COPY"), nil, true), stateQueueKey, "the queue to drain")
}

func FuzzReferences(f *testing.F) {
	for _, seed := range []string{"a${f:/p:k}b${env:X}", "${a:b:c:d}", "${${a:b}}", "${:}", "${a}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		same, err := expand(text, func(whole, alias, path, key string) (string, error) {
			if whole != "${"+alias+":"+path+":"+key+"}" && whole != "${"+alias+":"+key+"}" {
				t.Errorf("%q was split into %q, %q and %q", whole, alias, path, key)
			}
			return whole, nil
		})
		if len(text) <= maxFileBytes && (err != nil || same != text) {
			t.Errorf("%q became %q, %v", text, same, err)
		}
	})
}

func TestAPlanConcealsTheWorkersReferencesAndTheConnectors(t *testing.T) {
	t.Setenv("TEST_STATE", "ledger")
	t.Setenv("TEST_TOPIC", "payments")
	w := worker(t, withProviders+"mqbridge.state.topic=${env:TEST_STATE}\n", Allowed{})
	p := usable(t, w.Plan(orders("topic", "${env:TEST_TOPIC}"), nil, true))
	if got, want := p.Conceal("no payments or ledger"), "no ${env:TEST_TOPIC} or ${env:TEST_STATE}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
