use super::*;
use crate::history::between;
use crate::record_if_new;

#[test]
fn an_unchanged_reading_adds_no_row_though_its_untouched_reset_slides() {
    let scene = Scene::new();
    for (minute, left) in [(0, 0.5429761), (10, 0.5429760813713074), (20, 0.5429761)] {
        scene.record(usage(minute, &[("gemini-5h", left, 90), ("3p-5h", 1.0, minute + 300)]));
    }
    let all = between(&scene.store, at(15), at(16)).unwrap();
    let spans: Vec<_> = all.iter().flat_map(|s| &s.samples).map(|s| (s.since, s.until)).collect();
    assert_eq!(spans, [(at(0), at(20)); 2]);
    assert_eq!(all[0].name, "Claude and GPT, 5 hours");
    assert_eq!(between(&scene.store, at(21), at(30)).unwrap(), []);
}

#[test]
fn a_repeat_within_a_minute_does_not_open_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let folders = Folders::within(folder.path(), folder.path());
    let opens = |seconds, left| {
        let read_at = Timestamp::now() + SignedDuration::from_secs(seconds);
        record_if_new(&folders, QuotaReading { read_at, ..usage(0, &[("3p-5h", left, 90)]) })
            .unwrap();
        std::fs::remove_dir_all(folders.locks()).is_ok()
    };
    let opened = [opens(0, 0.5), opens(0, 0.5), opens(0, 0.4), opens(61, 0.4)];
    assert_eq!(opened, [true, false, true, true]);
}

#[test]
fn the_small_file_is_mended_from_the_store() {
    let scene = Scene::new();
    let before = scene.record(usage(0, &[("3p-5h", 0.5, 90)])).current();
    std::fs::write(LatestReadings::cache_file(scene.store.folders()), "{\"read").unwrap();
    assert!(
        LatestReadings::cached(scene.store.folders()).unwrap_err().message.contains("quota.json")
    );
    LatestReadings::mend_cache(&scene.store).unwrap();
    assert_eq!(scene.current(), before);
}

#[test]
fn history_thins_with_age_keeps_each_cycles_low_and_ends_after_a_year() {
    let scene = Scene::new();
    let fill = "WITH RECURSIVE m(n) AS (SELECT 0 UNION ALL SELECT n + 5 FROM m WHERE n < ?2 - 5)
        INSERT INTO quota_history SELECT 'a', 'w', ?1 + n * 60, ?1 + n * 60, 'p',
            (295 - n % 300) / 300.0, ?1 + (n / 300 + 1) * 18000 FROM m";
    scene.store.write(|db| db.execute(fill, (at(-400 * DAY).as_second(), 400 * DAY))).unwrap();
    scene.record(usage(0, &[("3p-5h", 0.5, 90)]));

    let kept = between(&scene.store, Timestamp::MIN, at(-1)).unwrap().remove(0).samples;
    assert!((at(-366 * DAY)..at(-365 * DAY)).contains(&kept[0].since));
    assert!(kept.len() < 7000, "{}", kept.len());
    assert_eq!(kept.iter().filter(|sample| sample.since >= at(-DAY)).count(), 24 * 12);
    let lows = kept.iter().filter(|sample| sample.remaining == 0.0).count();
    assert_eq!(lows, (366 * 24_usize).div_ceil(5));
}
