-- A run's progress now says whether it was undone. Before, only its last span did.
UPDATE runs
SET progress = json_set(progress, '$.after_run', json_object(
    'iteration', progress ->> 'iteration',
    'undone_to', undo.iteration,
    'has_other_work', json('true')
))
FROM spans AS undo
WHERE undo.id = (SELECT max(id) FROM spans WHERE run_id = runs.id)
    AND undo.author = 'undo'
    AND undo.iteration < (SELECT max(iteration) FROM spans WHERE run_id = runs.id)
    AND json_valid(progress);
