package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// Authorities are what an authority record can grant.
var Authorities = strings.Fields(
	"ALTUSR BROWSE CHG CLR CONNECT CRT CTRL CTRLX DLT DSP GET INQ PASSALL PASSID PUB PUT RESUME SET SETALL SETID SUB SYSTEM")

// securityRows are attributes that only some variants of a type have.
func securityRows(t Type, variants string, rows ...Attribute) group {
	return group{on: []Type{t}, effect: Unenforced, variants: strings.Fields(variants), rows: rows}
}

// mapping rules say who a channel runs as. The other rules block a list of users or addresses.
const mapping = "ADDRESSMAP SSLPEERMAP USERMAP QMGRMAP"

var securityGroups = []group{
	{on: []Type{AuthInfo}, effect: Unenforced, rows: []Attribute{
		required("AUTHTYPE", "IDPWOS", "IDPWLDAP", "CRLLDAP", "OCSP"),
	}},
	securityRows(AuthInfo, "IDPWOS IDPWLDAP",
		enum("ADOPTCTX", "YES", "NO"),
		enum("CHCKCLNT", "NONE", "OPTIONAL", "REQUIRED", "REQDADM"),
		enum("CHCKLOCL", "NONE", "OPTIONAL", "REQUIRED", "REQDADM"),
		integer("FAILDLAY", 0, 60, 1)),
	securityRows(AuthInfo, "IDPWOS", enum("AUTHENMD", "OS", "PAM")),
	securityRows(AuthInfo, "IDPWLDAP CRLLDAP", text("CONNAME", 264), secret("LDAPPWD", 256), text("LDAPUSER", 1024)),
	securityRows(AuthInfo, "IDPWLDAP",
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
	securityRows(AuthInfo, "OCSP", text("OCSPURL", 256)),

	{on: []Type{ChlAuth}, effect: Unenforced, rows: []Attribute{
		text("CHLAUTH", 48), // the channels to which the rule applies: a name that may hold asterisks
		text("CUSTOM", 128),
		required("TYPE", strings.Fields(mapping+" BLOCKUSER BLOCKADDR")...),
		enum("WARN", "NO", "YES"),
	}},
	securityRows(ChlAuth, mapping,
		text("ADDRESS", 256),
		enum("CHCKCLNT", "ASQMGR", "REQUIRED", "REQDADM"),
		text("MCAUSER", 1024),
		enum("USERSRC", "MAP", "NOACCESS", "CHANNEL")),
	securityRows(ChlAuth, "SSLPEERMAP", text("SSLCERTI", 1024), text("SSLPEER", 1024)),
	securityRows(ChlAuth, "USERMAP", text("CLNTUSER", 1024)),
	securityRows(ChlAuth, "QMGRMAP", text("QMNAME", 48)),
	securityRows(ChlAuth, "BLOCKUSER", texts("USERLIST", 1024)),
	securityRows(ChlAuth, "BLOCKADDR", texts("ADDRLIST", 256)),

	{on: []Type{AuthRec}, effect: Unenforced, rows: []Attribute{
		list("AUTHLIST", slices.Concat([]string{"NONE"}, Authorities)...),
		text("ENTITY", 1024),
		enum("ENTTYPE", "PRINCIPAL", "GROUP"),
		enum("OBJTYPE", strings.Fields(
			"QUEUE QMGR TOPIC AUTHINFO CHANNEL CLNTCONN COMMINFO LISTENER NAMELIST PROCESS RQMNAME SERVICE")...),
		text("PROFILE", 48),
	}},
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
