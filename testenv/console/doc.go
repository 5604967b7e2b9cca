// Package console tests the web console in headless Chromium, against the real bridge binary.
//
// With CONSOLE_SHOTS set to a folder, the tests save screenshots there.
package console
