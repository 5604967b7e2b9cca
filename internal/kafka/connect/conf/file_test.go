package conf

import (
	"maps"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readOne(t *testing.T, name, text string) File {
	t.Helper()
	files, err := ReadConnectors(write(t, name, text))
	if err != nil || len(files) != 1 {
		t.Fatalf("%s: got %v, %v", name, files, err)
	}
	return files[0]
}

func TestEveryFormatGivesTheSameConfigHoweverItIsSaved(t *testing.T) {
	for name, topicLine := range map[string]int{"orders.properties": 5, "orders.json": 6, "orders.yaml": 9} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		clean := string(data)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, text := range []string{clean, "\uFEFF" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean)} {
			if f := readOne(t, name, text); f.Name != "orders" || !maps.Equal(f.Config, orders()) || f.Lines["topic"] != topicLine || f.Warnings != nil {
				t.Errorf("%q gave %+v", text, f)
			}
		}
	}
}

func TestPropertiesAreReadAsJavaReadsThem(t *testing.T) {
	f := readOne(t, "c.properties", "! comment \\\na : 1\nb 2\nc\\ d=\\u00e9\\t\\\\\ne=${a}${f:x:y}\nlo\\\n  ng=x\\\n #y\nf=caf\xe9\ng=\\ud83d\\ude00\nbare")
	want := Config{"a": "1", "b": "2", "c d": "é\t\\", "e": "${a}${f:x:y}", "long": "x#y", "f": "café", "g": "😀", "bare": ""}
	if !maps.Equal(f.Config, want) || f.Warnings != nil {
		t.Errorf("got %q, %v", f.Config, f.Warnings)
	}
	if f = readOne(t, "c.properties", "a=é"); f.Config["a"] != "Ã©" || len(f.Warnings) != 1 {
		t.Errorf("UTF-8 gave %+v", f)
	}
}

const resource = "kind: KafkaConnector\nmetadata: {name: a}\nspec:\n"

func TestTheLastOfARepeatedKeyWinsWithAWarning(t *testing.T) {
	for name, text := range map[string]string{
		"c.properties": "k=1\nk=010", "c.json": `{"k": 1, "k": "010", "none": null}`,
		"c.yml": resource + "  config:\n    k: 1\n    k: 010\n    none:\n",
	} {
		f := readOne(t, name, text)
		if _, has := f.Config["none"]; f.Config["k"] != "010" || len(f.Warnings) != 1 || has {
			t.Errorf("%s gave %+v", name, f)
		}
	}
}

func TestAFileSaysInWhichStateToStart(t *testing.T) {
	one := resource + "  config: {}\n"
	files, err := ReadConnectors(write(t, "c.yaml", "kind: Secret\n---\n---\n"+one+"  pause: true\n---\n"+one+"  pause: true\n  state: stopped\n---\n"+one))
	if err != nil || len(files) != 3 || files[0].InitialState != "PAUSED" || files[1].InitialState != "STOPPED" || files[2].InitialState != "" {
		t.Errorf("got %+v, %v", files, err)
	}
	if f := readOne(t, "c.txt", `{"name": "a", "config": {}, "initial_state": "paused"}`); f.InitialState != "PAUSED" {
		t.Errorf("got %+v", f)
	}
}

func TestABadFileIsRefusedWithTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"c.json", "{\n\"a\": 1,\n}", "line 3"},
		{"c.json", "", "not valid JSON"},
		{"c.json", "[]", "expected an object"},
		{"c.json", `{"name": "a", "config": {"name": "b"}}`, `its config says "b"`},
		{"c.json", `{"a": {"b": 1}}`, "put the value in quotes"},
		{"c.yaml", "kind: KafkaConnect\n", "kind: KafkaConnector"},
		{"c.yaml", resource + "  config:\n    suite: *TLS12\n", "put quotes round"},
		{"c.yaml", resource + "  config: {}\n  state: asleep\n", "line 5"},
		{"c.yaml", resource, "spec.config"},
		{"c.properties", "a=1\nb=C:\\users", "line 2"},
		{"c.properties", strings.Repeat("#", maxFileBytes+1), "larger than 1 MiB"},
	} {
		if _, err := ReadConnectors(write(t, c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40q: got %v, want %q", c[1], err, c[2])
		}
	}
}
