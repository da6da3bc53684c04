//! A prompt is sent although the composer has reformatted it, but not if its words were changed.

use perigee_testkit::*;

use crate::scene::{Scene, fix};

const TASK: &str = "Do this:\n- read https://example.com/a?b=1\n- 2.5 things\n\n3. test\n4. ship";

fn start(scene: &Scene) -> String {
    let dir = scene.project.to_str().unwrap();
    let run = scene.cli().json(&["loop", "start", TASK, "--dir", dir, "--detach"]);
    run["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_prompt_is_sent_after_the_composer_has_made_lists_and_links_of_it() {
    for generation in [Generation::LateC, Generation::D] {
        let scene = Scene::new(generation, [fix()]);
        scene.window.eval(
            "addEventListener('click', () => {
                const parts = document.querySelectorAll('[data-lexical-editor] :is(ul, ol, a)');
                window.formatted = [...parts].map((part) => part.localName);
            }, true)",
        );
        scene.expect(&start(&scene), "passed", 1);
        assert_eq!(scene.window.eval("formatted"), serde_json::json!(["ul", "a", "ol"]));
        let sent = scene.window.wait_for_message(1).text;
        assert!(sent.contains(TASK), "{sent}");
    }
}

#[test]
fn a_prompt_that_has_lost_a_word_of_a_list_is_not_sent() {
    let scene = Scene::new(Generation::LateC, [fix()]);
    scene.window.eval(
        "{ const getData = DataTransfer.prototype.getData;
           DataTransfer.prototype.getData = function (type) {
               return getData.call(this, type).replace('- 2.5 things', '- 5 things');
           };
           // The check of the editor's text comes right after this look at Send's label.
           const getAttribute = HTMLButtonElement.prototype.getAttribute;
           window.tries = 0;
           HTMLButtonElement.prototype.getAttribute = function (name) {
               const value = getAttribute.call(this, name);
               if (value === 'Send message' && testkit.draft()) tries++;
               return value;
           } }; 0",
    );
    start(&scene);
    wait_until("three tries at sending", || scene.window.eval("tries >= 3") == true);
    assert!(scene.window.draft().contains("- 5 things"));
    assert_eq!(scene.window.messages().len(), 0);
}
