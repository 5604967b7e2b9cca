package message

import "slices"

// editRFH2 makes the body's RFH2 agree with a list of properties: it takes their
// values, and loses those that are not listed. Other folders keep their text, and
// a header that is left with no folder goes.
func (m *Message) editRFH2(listed []Property) {
	m.behindEnvelopes(maxEnvelopes, func(inner *Message) {
		folders, rest := inner.folders()
		edited := map[string]bool{}
		for _, f := range folders {
			for _, p := range f.properties {
				edited[p.Name] = !repeats(listed, p)
			}
		}
		var texts []string
		for _, f := range folders {
			if f.edit(edited, listed) {
				texts = append(texts, f.text)
			}
		}
		if len(texts) == 0 {
			inner.setBody(rest)
			return
		}
		inner.Body = prependRFH2(newStructureWriter(CCSIDUTF8, inner.Encoding), texts, rest)
		inner.CCSID = CCSIDUTF8
	})
}

// edit reports whether the folder stays.
func (f *folder) edit(edited map[string]bool, listed []Property) (stays bool) {
	// f.properties leaves out a name that an earlier folder has, whose old value must go too.
	var own folderParser
	_ = own.parseFolder(f.text) // It has been parsed before.
	if !slices.ContainsFunc(own.properties, func(p Property) bool { return edited[p.Name] }) {
		return true
	}
	var kept []Property
	for _, p := range f.properties {
		if p, found := findProperty(listed, p.Name); found {
			kept = append(kept, p)
		}
	}
	*f = folder{name: f.name}
	f.add(kept)
	return len(kept) > 0
}
