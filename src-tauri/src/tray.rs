//! The tray icon.

use perigee_core::Os;
use perigee_core::tray::gauge::SIZE;
use perigee_core::tray::{Icon, Snapshot, View, menu};
use tauri::image::Image;
use tauri::tray::{MouseButton, TrayIcon, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, include_image};

use crate::actions;
use crate::menu::NativeMenu;

pub struct Tray {
    handle: TrayIcon,
    menu: Option<NativeMenu>,
    appearance: Option<Appearance>,
}

#[derive(PartialEq)]
struct Appearance {
    icon: Icon,
    tooltip: String,
    title: String,
}

fn image(icon: Icon) -> Image<'static> {
    match icon {
        Icon::Idle => include_image!("icons/tray/idle.png"),
        Icon::Running => include_image!("icons/tray/running.png"),
        Icon::NeedsYou => include_image!("icons/tray/needs-you.png"),
        Icon::Gauge(gauge) => Image::new_owned(gauge.pixels(), SIZE, SIZE),
    }
}

impl Tray {
    pub fn new(app: &AppHandle) -> tauri::Result<Self> {
        let handle = TrayIconBuilder::with_id("perigee")
            .icon_templated(image(Icon::Idle))
            .on_tray_icon_event(|tray, event| {
                // On macOS and Windows a left click opens the menu. Linux leaves it to the app.
                let left = matches!(event, TrayIconEvent::Click { button: MouseButton::Left, .. });
                if left && Os::CURRENT == Os::Linux {
                    actions::start(tray.app_handle(), View::RUNS.into());
                }
            })
            .build(app)?;
        Ok(Self { handle, menu: None, appearance: None })
    }

    pub fn show(&mut self, snapshot: &Snapshot) -> tauri::Result<()> {
        let appearance = Appearance {
            icon: snapshot.icon(),
            tooltip: snapshot.tooltip(),
            title: snapshot.title(Os::CURRENT),
        };
        if self.appearance.as_ref() != Some(&appearance) {
            self.handle.set_icon_templated(Some(image(appearance.icon)))?;
            self.handle.set_tooltip(Some(&appearance.tooltip))?;
            self.handle.set_title(Some(&appearance.title))?;
            self.appearance = Some(appearance);
        }

        let rows = menu(snapshot);
        match &mut self.menu {
            Some(shown) if shown.can_update_to(&rows) => shown.update(rows),
            _ => {
                let (menu, shown) = NativeMenu::build(self.handle.app_handle(), rows)?;
                self.handle.set_menu(Some(menu))?;
                self.menu = Some(shown);
                Ok(())
            }
        }
    }
}
