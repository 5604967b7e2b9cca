package mqsc

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"mqbridge/internal/qmgr/catalog"
)

func TestTheManualListsTheCatalog(t *testing.T) {
	const file, marker = "../../../docs/mqsc.md", "<!-- The rest is written by: go test ./internal/admin/mqsc -run Manual -update -->\n"
	page := string(must(os.ReadFile(file)))
	prose, _, found := strings.Cut(page, marker)
	if !found {
		t.Fatalf("%s lacks the line %s", file, marker)
	}
	var tables strings.Builder
	tables.WriteString("\n| Verbs | Types | Fails |\n|---|---|---|\n")
	for _, idle := range idleCommands {
		fails := ""
		if idle.refusal != "" {
			fails = "**always**"
		} else if idle.verbs == "STOP" && idle.types == catalog.Listener {
			fails = "**for the listener of the MQ port**"
		}
		fmt.Fprintf(&tables, "| %s | %s | %s |\n", codeList(idle.verbs), codeList(idle.types+" "+idle.when), fails)
	}
	tables.WriteString("\n## Attributes of each type\n")
	for _, info := range catalog.Types() {
		if len(catalog.Attributes(info.Type)) > 0 {
			fmt.Fprintf(&tables, "\n### %s\n%s", info.Type, attributeTable(info.Type))
		}
	}
	checkGolden(t, file, page, prose+marker+tables.String())
}

func codeList(words string) string { return "`" + strings.Join(strings.Fields(words), "` `") + "`" }

func attributeTable(t catalog.Type) string {
	rows := map[catalog.Effect]string{}
	var readOnly []string
	info, _ := catalog.LookupType(t)
	for _, a := range catalog.Attributes(t) {
		if a.ReadOnly {
			readOnly = append(readOnly, "`"+a.Name+"`")
			continue
		}
		values, byDefault := a.Accepts(), cmp.Or(a.Default, "blank")
		if a.Kind == catalog.Flag {
			values, byDefault = a.Name+" or NO"+a.Name, Field{a.Name, a.Default, a.Kind}.String()
		}
		effect := map[catalog.Effect]string{catalog.Works: "works", catalog.Inert: "none"}[max(a.Effect, info.Effect)]
		if catalog.HasUnsupportedValues(t, a.Name) {
			effect = map[catalog.Effect]string{catalog.Works: "works, or is **refused**", catalog.Inert: "none, or is **refused**"}[a.Effect]
		}
		if a.ZOS {
			effect += " (z/OS)"
		}
		if a.Variants != nil {
			values += "; only for " + strings.Join(a.Variants, ", ")
		}
		rows[a.Effect] += fmt.Sprintf("| `%s` | %s | %s | %s |\n", a.Name, values, byDefault, effect)
	}
	table := rows[catalog.Works] + rows[catalog.Inert]
	if table != "" {
		table = "\n| Attribute | Values | Default | Effect |\n|---|---|---|---|\n" + table
	}
	if readOnly == nil {
		return table
	}
	return table + "\nRead-only: " + strings.Join(readOnly, ", ") + ".\n"
}
