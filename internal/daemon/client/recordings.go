package client

import (
	"context"
	"net/http"
	"net/url"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/recording"
)

// RecordingID takes the id of a recording, or of a job, which stands for its recording.
func (c *Client) RecordingID(ctx context.Context, id string) (string, error) {
	job, err := Call[api.Job](ctx, c, http.MethodGet, Path("jobs", id), nil)
	switch {
	case api.StatusOf(err) == http.StatusNotFound:
		return id, nil
	case err == nil && job.Recording == "":
		return "", api.Errorf(http.StatusNotFound, "job %s has no recording: its state is %s", id, job.State)
	}
	return job.Recording, err
}

// Recording fetches and decodes a recording, given as for RecordingID.
func (c *Client) Recording(ctx context.Context, id string) (*recording.Recording, error) {
	id, err := c.RecordingID(ctx, id)
	if err != nil {
		return nil, err
	}
	file, err := c.Open(ctx, http.MethodGet, Path("recordings", id, "file"), nil)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return recording.Read(file)
}

// Window fetches a window of the history. The query is that of its route.
func (c *Client) Window(ctx context.Context, query url.Values) (*recording.Run, error) {
	file, err := c.Open(ctx, http.MethodGet, Path("history")+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rec, err := recording.Read(file)
	if err != nil {
		return nil, err
	}
	return rec.Runs[0], nil
}

// Compare fetches two recordings and explains the change, sparing the daemon the work.
func (c *Client) Compare(ctx context.Context, baseID, newID string, ofNew analyze.Selection) (*analyze.Diff, error) {
	base, err := c.Recording(ctx, baseID)
	if err != nil {
		return nil, err
	}
	next, err := c.Recording(ctx, newID)
	if err != nil {
		return nil, err
	}
	return analyze.Compare(base, next, analyze.Options{New: ofNew})
}

// Sides returns the two recordings that an incident or a job compared, and the part of the second.
func (c *Client) Sides(ctx context.Context, id string) (ids []string, ofNew analyze.Selection, err error) {
	incident, err := Call[api.Incident](ctx, c, http.MethodGet, Path("incidents", id), nil)
	if err == nil && (incident.Good == "" || incident.Bad == "") {
		return nil, ofNew, api.Errorf(http.StatusNotFound, "the windows of incident %s were not stored: %s", id, incident.Error)
	}
	if api.StatusOf(err) != http.StatusNotFound {
		next, ofNew := incident.NewSide()
		return []string{incident.Good, next}, ofNew, err
	}
	job, err := Call[api.Job](ctx, c, http.MethodGet, Path("jobs", id), nil)
	if api.StatusOf(err) == http.StatusNotFound || err == nil && job.Baseline == "" {
		err = api.Errorf(http.StatusNotFound, "%q is neither an incident nor a job that had a baseline: give two ids", id)
	}
	return []string{job.Baseline, job.Recording}, ofNew, err
}
