package catalog

import (
	"reflect"
	"strings"
	"testing"
)

func TestPCFTablesNameOnlyWhatTheCatalogHas(t *testing.T) {
	for family, rows := range pcfAttributes {
		owners := map[int32]string{}
		for keyword, row := range rows {
			if other, taken := owners[row.selector]; taken {
				t.Errorf("%s: %s and %s share selector %d", family, keyword, other, row.selector)
			}
			owners[row.selector] = keyword
			found := false
			for _, member := range Members(family) {
				a, ok := Lookup(member, keyword)
				found = found || (ok && a.Name == keyword)
			}
			if !found {
				t.Errorf("%s has no attribute %s", family, keyword)
			}
		}
	}
	for kind := range pcfTypes {
		if _, ok := LookupType(kind); !ok {
			t.Errorf("there is no type %s", kind)
		}
	}
}

func TestEveryValueOfAWorkingAttributeHasAPCFForm(t *testing.T) {
	for _, kind := range append(Members(Queue), QMgr, Topic, Sub) {
		for _, a := range Attributes(kind) {
			if _, mapped := pcfAttributes[pcfFamily(kind)][a.Name]; !mapped && (a.Effect != Works || a.ReadOnly) {
				continue
			}
			for _, value := range append([]string{a.Default}, a.Words...) {
				if _, _, ok := PCFAttribute(kind, a.Name, value); !ok {
					t.Errorf("%s %s(%s) has no PCF form", kind, a.Name, value)
				}
			}
		}
	}
}

func TestASelectorsRangeGivesItsValuesType(t *testing.T) {
	for _, c := range []struct {
		kind, keyword, canonical string
		want                     any
	}{
		{QLocal, "MAXDEPTH", "12", int32(12)},
		{QLocal, "PUT", "DISABLED", int32(1)},
		{QLocal, "DESCR", "12", "12"},
		{QAlias, "TARGET", "Q", "Q" + strings.Repeat(" ", 47)},
		{Sub, "DESTCORL", "0AFF", []byte{10, 255}},
		{QMgr, "KEYRPWD", masked, nil},
	} {
		if _, got, _ := PCFAttribute(c.kind, c.keyword, c.canonical); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s(%s) is %#v, want %#v", c.keyword, c.canonical, got, c.want)
		}
	}
}
