package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Developer says whether a queue manager gets the objects of IBM's developer image.
type Developer int

// The values of MQ_DEV.
const (
	// DeveloperAuto gives them to one that has no start-up scripts, or scripts that rely on them.
	DeveloperAuto Developer = iota
	DeveloperOn
	DeveloperOff
)

func (v *variables) developer() (Developer, error) {
	text := strings.TrimSpace(v.IBMDev)
	if text == "" {
		return DeveloperAuto, nil
	}
	on, err := strconv.ParseBool(text)
	switch {
	case err != nil:
		return DeveloperAuto, fmt.Errorf("MQ_DEV is %q; use true or false", v.IBMDev)
	case on:
		return DeveloperOn, nil
	}
	return DeveloperOff, nil
}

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
