package config

import (
	"os"
	"path/filepath"
)

// Where IBM's container image looks for start-up scripts and for passwords.
const (
	ibmScripts = "/etc/mqm"
	ibmSecrets = "/run/secrets"
)

// adoptIBMPasswords fills in the passwords that no BRIDGE_* variable gives.
func (v *variables) adoptIBMPasswords(secrets string) {
	v.AdminPassword.fallBack(filepath.Join(secrets, "mqAdminPassword"), v.IBMAdminPassword)
	v.AppPassword.fallBack(filepath.Join(secrets, "mqAppPassword"), v.IBMAppPassword)
}

// fallBack prefers the file, as IBM has deprecated the variable.
func (v *secretVariable) fallBack(file, value string) {
	if *v != (secretVariable{}) {
		return
	}
	if _, err := os.Stat(file); err == nil {
		v.File = file
	} else {
		v.Value = value
	}
}
