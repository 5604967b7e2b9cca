package cli

import (
	"io"
	"io/fs"
	"os"
)

// modeOf returns the type of the file behind a writer, or fs.ModeIrregular.
func modeOf(out io.Writer) fs.FileMode {
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			return info.Mode().Type()
		}
	}
	return fs.ModeIrregular
}

// isPipe counts a socket too, which some shells and runtimes use for a pipe.
func isPipe(out io.Writer) bool { return modeOf(out)&(fs.ModeNamedPipe|fs.ModeSocket) != 0 }

// writeOut writes what is about to be the only copy. It syncs a file, and waits for the reader of a pipe.
func writeOut(out io.Writer, text []byte) error {
	if _, err := out.Write(text); err != nil {
		return err
	}
	switch mode := modeOf(out); {
	case mode.IsRegular():
		return out.(*os.File).Sync()
	case mode == fs.ModeNamedPipe:
		return awaitReader(out.(*os.File))
	}
	return nil
}
