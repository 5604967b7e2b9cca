package catalog

import (
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/support/pattern"
)

// Authorities are what an authority record can grant.
var Authorities = strings.Fields(
	"ALTUSR BROWSE CHG CLR CONNECT CRT CTRL CTRLX DLT DSP GET INQ PASSALL PASSID PUB PUT RESUME SET SETALL SETID SUB SYSTEM")

// securityRows are attributes that only some variants of a type have.
func securityRows(t Type, effect Effect, variants string, rows ...Attribute) group {
	return group{on: []Type{t}, effect: effect, variants: strings.Fields(variants), rows: rows}
}

// mapping rules say who a channel runs as. The other rules block a list of users or addresses.
const mapping = "ADDRESSMAP SSLPEERMAP USERMAP QMGRMAP"

var securityGroups = []group{
	{on: []Type{AuthInfo}, effect: Works, rows: []Attribute{
		required("AUTHTYPE", "IDPWOS", "IDPWLDAP", "CRLLDAP", "OCSP"),
	}},
	securityRows(AuthInfo, Works, "IDPWOS IDPWLDAP",
		enum("ADOPTCTX", "YES", "NO"),
		enum("CHCKCLNT", "NONE", "OPTIONAL", "REQUIRED", "REQDADM"),
		enum("CHCKLOCL", "NONE", "OPTIONAL", "REQUIRED", "REQDADM"),
		integer("FAILDLAY", 0, 60, 1)),
	securityRows(AuthInfo, Inert, "IDPWOS", enum("AUTHENMD", "OS", "PAM")),
	securityRows(AuthInfo, Inert, "IDPWLDAP CRLLDAP", text("CONNAME", 264), secret("LDAPPWD", 256), text("LDAPUSER", 1024)),
	securityRows(AuthInfo, Inert, "IDPWLDAP",
		enum("AUTHORMD", "OS", "SEARCHGRP", "SEARCHUSR", "SRCHGRPSN"),
		text("BASEDNG", 1024),
		text("BASEDNU", 1024),
		text("CLASSGRP", 128),
		text("CLASSUSR", 128),
		text("FINDGRP", 128),
		text("GRPFIELD", 128),
		enum("NESTGRP", "NO", "YES"),
		enum("SECCOMM", "NO", "YES", "ANON"),
		text("SHORTUSR", 128),
		text("USRFIELD", 128)),
	securityRows(AuthInfo, Inert, "OCSP", text("OCSPURL", 256)),

	{on: []Type{ChlAuth}, effect: Works, rows: []Attribute{
		text("CHLAUTH", 48), // the channels to which the rule applies: a name that may hold asterisks
		required("TYPE", strings.Fields(mapping+" BLOCKUSER BLOCKADDR")...),
		enum("WARN", "NO", "YES"),
	}},
	{on: []Type{ChlAuth}, effect: Inert, rows: []Attribute{text("CUSTOM", 128)}},
	securityRows(ChlAuth, Works, mapping,
		text("ADDRESS", 256),
		enum("CHCKCLNT", "ASQMGR", "REQUIRED", "REQDADM"),
		text("MCAUSER", 1024),
		enum("USERSRC", "MAP", "NOACCESS", "CHANNEL")),
	securityRows(ChlAuth, Works, "SSLPEERMAP", text("SSLCERTI", 1024), text("SSLPEER", 1024)),
	securityRows(ChlAuth, Works, "USERMAP", text("CLNTUSER", 1024)),
	securityRows(ChlAuth, Works, "QMGRMAP", text("QMNAME", 48)),
	securityRows(ChlAuth, Works, "BLOCKUSER", texts("USERLIST", 1024)),
	securityRows(ChlAuth, Works, "BLOCKADDR", texts("ADDRLIST", 256)),

	{on: []Type{AuthRec}, effect: Works, rows: []Attribute{
		list("AUTHLIST", slices.Concat([]string{"NONE"}, Authorities)...),
		text("ENTITY", 1024),
		enum("ENTTYPE", "PRINCIPAL", "GROUP"),
		enum("OBJTYPE", strings.Fields(
			"QUEUE QMGR TOPIC AUTHINFO CHANNEL CLNTCONN COMMINFO LISTENER NAMELIST PROCESS RQMNAME SERVICE")...),
		text("PROFILE", 48),
	}},
}

// isHostName reports whether an address pattern could be matched only by asking DNS.
func isHostName(text string) bool {
	address, _ := pattern.ParseAddress(text)
	return address.IsHostName()
}

// checkPatterns refuses a pattern that cannot be read, with which a rule would silently block nobody.
func checkPatterns(attrs map[string]string) error {
	for _, keyword := range []string{"SSLPEER", "SSLCERTI"} {
		if _, err := pattern.ParseDN(attrs[keyword]); err != nil {
			return invalid("%s: %w", keyword, err)
		}
	}
	for _, text := range append(Items(attrs["ADDRLIST"]), attrs["ADDRESS"]) {
		if _, err := pattern.ParseAddress(text); err != nil {
			return invalid("%w", err)
		}
	}
	return nil
}

// recordKeys are the attributes that tell one record from another.
var recordKeys = map[Type][]string{
	ChlAuth: {"CHLAUTH", "TYPE", "SSLPEER", "SSLCERTI", "CLNTUSER", "QMNAME", "ADDRESS"},
	AuthRec: {"PROFILE", "OBJTYPE", "ENTTYPE", "ENTITY"},
}

const longestRecordName = 8192

// RecordName returns the name under which a record with these canonical attributes, all of its keys among them, is
// stored: CHLAUTH('*') TYPE('ADDRESSMAP') ADDRESS('10.*'), for example.
func RecordName(t Type, attrs map[string]string) string {
	var parts []string
	for _, key := range recordKeys[t] {
		if value := attrs[key]; value != "" {
			// A tab is the one control character that a value may hold and a name may not.
			escaped := strings.NewReplacer("'", "''", `\`, `\\`, "\t", `\t`).Replace(value)
			parts = append(parts, fmt.Sprintf("%s('%s')", key, escaped))
		}
	}
	return strings.Join(parts, " ")
}
