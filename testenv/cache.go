package testenv

import (
	"fmt"
	"os"
	"path/filepath"
)

// openCacheFile opens, or creates, a file that all of this user's test
// processes share.
func openCacheFile(name string) (*os.File, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("a cache folder is %w: %w", ErrUnavailable, err)
	}
	dir := filepath.Join(root, "mqbridge-testenv")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_RDWR|os.O_CREATE, 0o644)
}
