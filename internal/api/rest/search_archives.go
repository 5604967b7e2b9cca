package rest

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/archive"
	"mqbridge/internal/storage/vfs"
)

// Archive is the folder to which a sink writes a queue's messages. Sinks may share one.
type Archive struct {
	Sink, Queue, Dir string
	// OnlyIn is the bucket of a sink that writes past its folder, as a replicated one does.
	OnlyIn string
}

type archivedFile struct {
	archive.File
	in Archive
}

func (s *search) archives(ctx context.Context) error {
	if s.h.archives == nil {
		return nil
	}
	files, err := s.listArchives(ctx, s.h.archives())
	if err != nil {
		return err
	}
	slices.SortStableFunc(files, func(a, b archivedFile) int { return b.Latest().Compare(a.Latest()) })
	for _, f := range files {
		s.at = "file " + f.Path + " of archive " + f.in.Sink
		if err := s.read(ctx, f); stops(ctx, err) {
			return err
		} else if err != nil {
			s.gap("a file of archive %s was not searched to its end: %v", f.in.Sink, err)
		}
	}
	return nil
}

// listArchives returns each file that the window touches once, and each series backwards.
func (s *search) listArchives(ctx context.Context, archives []Archive) (files []archivedFile, err error) {
	for i, a := range archives {
		if a.OnlyIn != "" {
			s.gap("archive %s is in a bucket, which is not searched; try `bridge archive cat %s --msg-id`", a.Sink, a.OnlyIn)
		}
		sameDir := func(b Archive) bool { return filepath.Clean(a.Dir) == filepath.Clean(b.Dir) }
		if slices.ContainsFunc(archives[:i], sameDir) {
			continue
		}
		s.at = "the listing of archive " + a.Sink
		observer := archive.Observer{Absent: func(text string) { s.gap("archive %s: %s", a.Sink, text) }}
		series, err := archive.Touched(a.folder(ctx), s.window, observer)
		if stops(ctx, err) {
			return nil, err
		} else if err != nil && (a.OnlyIn == "" || !errors.Is(err, fs.ErrNotExist)) {
			s.gap("archive %s was not searched: %v", a.Sink, err)
		}
		for _, f := range slices.Backward(slices.Concat(series...)) {
			writer := slices.IndexFunc(archives, func(b Archive) bool {
				return sameDir(b) && strings.HasPrefix(f.Path, archive.QueueFolder(b.Queue)+"/")
			})
			files = append(files, archivedFile{f, archives[max(writer, i)]})
		}
	}
	return files, nil
}

func (s *search) read(ctx context.Context, f archivedFile) error {
	for r, err := range archive.Mentioning(ctx, f.in.folder(ctx), f.File, s.id, s.window) {
		if err == nil {
			err = s.offer(apiclient.Match{Archive: f.in.Sink, File: f.Path, Record: r})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a Archive) folder(ctx context.Context) archive.Folder {
	return archive.Until(ctx, archive.Dir(vfs.OS, a.Dir))
}
